netkiln_module(diagnosis)
