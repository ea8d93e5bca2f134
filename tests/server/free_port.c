/**
 * Prints a free loopback port, for servers that must be told one.
 *
 * The port is left in TIME_WAIT. For a minute the kernel gives it to nobody who asks for any port,
 * yet a server that sets SO_REUSEADDR can bind it, so tests that run together do not collide.
 */
#include <err.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(listener, (void *)&address, size) < 0 || listen(listener, 1) < 0 ||
        getsockname(listener, (void *)&address, &size) < 0 ||
        connect(client, (void *)&address, size) < 0 || close(accept(listener, NULL, NULL)) < 0) {
        err(EXIT_FAILURE, "cannot reserve a port");
    }
    printf("%d\n", ntohs(address.sin_port));
    return EXIT_SUCCESS;
}
