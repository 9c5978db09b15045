/* The target's daemon, for one client on the loopback interface. It writes its port to the file
 * that it is given.
 * $SIM: "stall" fills both buffers once; "silent" never sends STOPPED; "hangup" closes inside a
 * message; "wide" announces 8-byte addresses. */
#include "sb1250_driver.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

static struct block block;
static int client;

static void receive(void *to, size_t size)
{
    sim_require(recv(client, to, size, MSG_WAITALL) == (ssize_t)size);
}

/* In pieces that ignore the messages' ends. */
static void transmit(const uint8_t *bytes, size_t size)
{
    for (size_t piece; size > 0; bytes += piece, size -= piece) {
        piece = size < 997 ? size : 997;
        sim_require(send(client, bytes, piece, 0) == (ssize_t)piece);
    }
}

static void accept_client(const char *port_file)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    sim_require(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    sim_require(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    FILE *stream = fopen(port_file, "w");
    sim_require(stream);
    fprintf(stream, "%u\n", ntohs(address.sin_port));
    fclose(stream);
    client = accept(listener, NULL, NULL);
}

static bool take_request(void)
{
    uint8_t bytes[48], greeting[24] = {3, 4, 1, !PFC_BIG_ENDIAN, sim_wants("wide"), 1, 2};
    memcpy(greeting + 8, &(uint64_t){0x125020ff}, 8);
    receive(bytes, 1);
    sim_require(bytes[0] == 0);
    transmit(greeting, sizeof greeting);
    receive(bytes, 8);
    if (bytes[0] == 3)
        return false;
    sim_require(bytes[0] == 1);
    for (unsigned slot = 0, slots = bytes[1]; slot < slots; slot++) {
        receive(bytes, 48);
        for (size_t i = 0; i < bytes[0]; i++) {
            uint64_t period;
            memcpy(&period, bytes + 16 + 8 * i, sizeof period);
            driver_set_counter(slot, (unsigned)i, bytes[9 + 2 * i], period);
        }
    }
    uint8_t placeholder[284] = {2, [4] = 0xff, 0xff, 0xff, 0xff, [28] = '4'};
    transmit(placeholder, sizeof placeholder);
    return true;
}

static void send_full_buffers(void)
{
    static unsigned next;
    for (; block.full[next] != 0; next ^= 1) {
        transmit(block.buffers[next], block.full[next] - (sim_wants("hangup") ? 6 : 0));
        if (sim_wants("hangup"))
            exit(0);
        block.full[next] = 0;
    }
}

int main(int argc, char **argv)
{
    sim_require(argc == 2);
    alarm(60);
    accept_client(argv[1]);
    driver_start(&block, false);
    if (!take_request()) {
        puts("declined");
        return 0;
    }
    if (sim_wants("stall"))
        driver_stall();
    do
        send_full_buffers();
    while (driver_step());

    uint8_t message[264];
    receive(message, 1);
    sim_require(message[0] == 2);
    driver_stop();
    send_full_buffers();
    if (sim_wants("silent"))
        return recv(client, message, 1, 0) != 0;
    message[0] = 1;
    for (size_t i = 0; i < 32; i++)
        memcpy(message + 8 + 8 * i, &block.counters[i / 4][i % 4].dropped, 8);
    transmit(message, sizeof message);
    return 0;
}
