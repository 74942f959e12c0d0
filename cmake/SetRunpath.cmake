# Script: leaves RUNPATH, which may be empty, as the only library search path of FILE.
if(RUNPATH)
  file(RPATH_SET FILE ${FILE} NEW_RPATH ${RUNPATH})
else()
  file(RPATH_REMOVE FILE ${FILE})
endif()
