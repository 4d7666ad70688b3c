netkiln_module(probe)
