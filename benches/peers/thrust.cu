// The static peer of the map: sort the entries, then binary-search them with Thrust.

#include <cub/device/device_radix_sort.cuh>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/gather.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

using Array = thrust::device_vector<uint64_t>;
constexpr int kCount = 1 << 24;

template <typename Work>
void report(const char* name, Work work) {
  std::vector<double> seconds;
  for (int run = 0; run <= 21; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    cudaDeviceSynchronize();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (run > 0) seconds.push_back(taken.count());
  }
  std::sort(seconds.begin(), seconds.end());
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  std::printf("{\"name\": \"%s\", \"value\": %f, \"unit\": \"G/s\", \"device\": \"%s\"}\n", name,
              kCount / seconds[seconds.size() / 2] / 1e9, device.name);
}

int main() {
  std::mt19937_64 random;
  std::vector<uint64_t> host_keys(kCount), host_queries(kCount);
  for (auto& key : host_keys) key = random();
  for (auto& query : host_queries) query = host_keys[random() % kCount];
  const Array keys(host_keys), values(host_keys), queries(host_queries);
  Array sorted_keys(kCount), sorted_values(kCount), found(kCount);
  thrust::device_vector<uint32_t> places(kCount);

  // Thrust's own sort would allocate on every run, so this calls the sort beneath it.
  size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data().get(), sorted_keys.data().get(),
                                    values.data().get(), sorted_values.data().get(), kCount);
  };
  sort(nullptr);
  thrust::device_vector<char> scratch(bytes);
  report("sort", [&] { sort(scratch.data().get()); });

  const auto search = [&] {
    thrust::lower_bound(sorted_keys.begin(), sorted_keys.end(), queries.begin(), queries.end(),
                        places.begin());
  };
  report("lower_bound", search);
  report("find", [&] {
    search();
    thrust::gather(places.begin(), places.end(), sorted_values.begin(), found.begin());
  });
  return thrust::equal(found.begin(), found.end(), queries.begin()) ? 0 : 1;
}
