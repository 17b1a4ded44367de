// State for each of the program's threads.
#pragma once

#include <pthread.h>

namespace yoke::remote {

/// Destroyed when its thread ends. Unlike a `thread_local`, the main thread's outlives `exit`, since the
/// destructors of a program's globals call CUDA.
template <class T>
T& per_thread() {
  thread_local T* mine = nullptr;
  if (mine != nullptr) return *mine;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* given) {
      delete static_cast<T*>(given);
      mine = nullptr;
    });
    return made;
  }();
  mine = new T();
  pthread_setspecific(key, mine);
  return *mine;
}

}  // namespace yoke::remote
