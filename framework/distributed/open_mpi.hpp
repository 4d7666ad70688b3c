#pragma once

namespace netkiln {

/// The few calls that netkiln needs of Open MPI 3 to 5. The library is opened only under a
/// launcher, so that nobody else needs it, to build or to run. MPI ends the job if a call fails.
class OpenMpi {
 public:
  using Handle = void*;

  /// Throws InputError if Open MPI is not installed.
  static const OpenMpi& library();

  static constexpr int thread_serialized = 2;

  /// MPI_COMM_WORLD and MPI_BYTE.
  Handle world;
  Handle byte;

  int (*init_thread)(int* count, char*** words, int required, int* provided);
  int (*finalize)();
  int (*abort)(Handle world, int status);
  int (*comm_rank)(Handle world, int* rank);
  int (*comm_size)(Handle world, int* size);
  int (*isend)(const void* data, int count, Handle type, int to, int tag, Handle world,
               Handle* request);
  int (*irecv)(void* data, int count, Handle type, int from, int tag, Handle world,
               Handle* request);
  int (*testall)(int count, Handle* requests, int* done, void* statuses);
  int (*request_free)(Handle* request);

 private:
  OpenMpi();
};

}  // namespace netkiln
