softwarp_library(debug USES engine PRIVATELY external::editline)
