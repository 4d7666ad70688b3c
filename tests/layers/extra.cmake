# A machine with AVX-512 also tries the kernels that most laptops get.
add_test(NAME layers_avx2 COMMAND test_layers)
set_tests_properties(layers_avx2 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
