netkiln_module(library OpenMP::OpenMP_CXX)
