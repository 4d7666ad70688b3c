# A machine with AVX-512 also tries the kernels that most laptops get.
add_test(NAME sdk_avx2 COMMAND test_sdk)
set_tests_properties(sdk_avx2 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
