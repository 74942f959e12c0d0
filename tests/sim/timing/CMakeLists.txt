softwarp_case(profile_handshake_slow PROFILE FLAGS -O2 OPTIONS --threads 1)
