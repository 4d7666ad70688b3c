netkiln_module(formula)
