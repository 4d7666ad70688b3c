netkiln_module(engine TBB::tbb)
