netkiln_module(train)
