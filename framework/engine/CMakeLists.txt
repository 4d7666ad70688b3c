netkiln_module(engine)
