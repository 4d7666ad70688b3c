#include "distributed/open_mpi.hpp"

#include <dlfcn.h>

#include <netkiln/error.hpp>

namespace netkiln {

const OpenMpi& OpenMpi::library() {
  static const OpenMpi only;
  return only;
}

OpenMpi::OpenMpi() {
  // Open MPI's own plugins expect its names to be global.
  void* const opened = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  const auto find = [opened]<class Pointer>(Pointer& pointer, const char* name) {
    pointer = reinterpret_cast<Pointer>(opened != nullptr ? dlsym(opened, name) : nullptr);
    if (pointer == nullptr) {
      throw InputError(std::string("several processes need Open MPI: ") + dlerror(),
                       "install openmpi-bin on every node, or load the cluster's module for it");
    }
  };
  find(world, "ompi_mpi_comm_world");
  find(byte, "ompi_mpi_byte");
  find(init_thread, "MPI_Init_thread");
  find(finalize, "MPI_Finalize");
  find(abort, "MPI_Abort");
  find(comm_rank, "MPI_Comm_rank");
  find(comm_size, "MPI_Comm_size");
  find(isend, "MPI_Isend");
  find(irecv, "MPI_Irecv");
  find(testall, "MPI_Testall");
  find(request_free, "MPI_Request_free");
}

}  // namespace netkiln
