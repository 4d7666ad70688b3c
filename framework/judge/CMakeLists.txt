netkiln_module(judge)
