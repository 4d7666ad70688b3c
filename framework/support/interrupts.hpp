#pragma once

namespace netkiln {

/// For the program's start. A signal that ends it first removes every TemporaryPath, and a limit on
/// the size of files becomes a failed write.
void end_cleanly_on_signals();

/// From now on SIGINT, SIGTERM and SIGHUP make every run of this process save a checkpoint and
/// return. A SIGHUP that is ignored, as under nohup, stays so. Inside another program, which has
/// not called the function above, it does nothing.
void catch_interrupts();
/// The signal that was caught or that the Caller gave, or 0.
int caught_interrupt();
/// For work that has nothing to save. Throws std::runtime_error.
void stop_if_caller_asks();
/// Whether `catch_interrupts` is for this signal.
bool is_interrupt(int signal);

}  // namespace netkiln
