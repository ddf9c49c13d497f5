/* Shows a process no IPv4 address but 127.0.0.1. robot/network.py preloads it in loopback mode.

   Fast DDS shares memory only between processes that saw the same addresses as they started, and has no setting
   for that. A node started after a new lease would get its frames over UDP, which drops them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <stddef.h>

int getifaddrs(struct ifaddrs **list) {
  int (*real)(struct ifaddrs **) = dlsym(RTLD_NEXT, "getifaddrs");
  if (real(list) != 0) return -1;
  for (struct ifaddrs *entry = *list; entry; entry = entry->ifa_next) {
    struct sockaddr_in *address = (struct sockaddr_in *)entry->ifa_addr;
    if (address && address->sin_family == AF_INET && address->sin_addr.s_addr != htonl(INADDR_LOOPBACK))
      entry->ifa_addr = NULL; /* how getifaddrs lists an interface that has no address */
  }
  return 0;
}
