netkiln_module(onednn DNNL::dnnl OpenMP::OpenMP_CXX)
