/* Records from the profiling daemon of an SB1250 target, over TCP. */
#include "plan.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

const char command_name[] = "sb1250-client";
const char command_usage[] =
    "Usage: sb1250-client [OPTION...] -o FILE HOST\n" PLAN_USAGE
    "  -p PORT            the daemon's port (default 1250)\n"
    "  -w SECONDS         how long to wait for a silent daemon (default 5)\n";

enum {
    ASK_FOR_GREETING,
    START,
    STOP,
    DECLINE
};

enum {
    GREETING_SIZE = 24,
    START_HEADER_SIZE = 8,
    START_SLOT_SIZE = 48,
    STOPPED_SIZE = 264,
    LONGEST_MESSAGE = 4 + 4 * 0xffff,
    POLL_MS = 50
};

struct client {
    const char *host;
    int socket;
    uint64_t patience_ns;
    bool big_endian, has_stopped, is_closed;
    bool has_lost_framing; /* a message of unknown size came, so the rest is copied as it arrives */
    size_t held;
    uint8_t bytes[2 * LONGEST_MESSAGE];
    struct pfc_file file;
};

static bool connect_to(struct client *client, const char *port)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *addresses;
    int fault = getaddrinfo(client->host, port, &hints, &addresses);
    if (fault) {
        command_say("%s: cannot look up: %s", client->host, gai_strerror(fault));
        return false;
    }
    client->socket = -1;
    for (struct addrinfo *a = addresses; a && client->socket < 0; a = a->ai_next) {
        client->socket = socket(a->ai_family, a->ai_socktype, a->ai_protocol);
        bool is_connected =
            client->socket >= 0 && connect(client->socket, a->ai_addr, a->ai_addrlen) == 0;
        fault = errno;
        if (!is_connected && client->socket >= 0)
            close(client->socket);
        client->socket = is_connected ? client->socket : -1;
    }
    freeaddrinfo(addresses);
    errno = fault;
    return client->socket >= 0 || command_fail(client->host, "connect");
}

static bool send_all(struct client *client, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(client->socket, bytes + done, size - done, 0);
        if (sent < 0 && errno != EINTR)
            return command_fail(client->host, "send");
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

/* Waits a moment for up to `most` bytes. False if none came. */
static bool receive(struct client *client, size_t most)
{
    struct pollfd watch = {client->socket, POLLIN, 0};
    if (poll(&watch, 1, POLL_MS) <= 0)
        return false;
    ssize_t count = recv(client->socket, client->bytes + client->held, most, 0);
    client->is_closed = count == 0 || (count < 0 && errno != EINTR);
    client->held += count > 0 ? (size_t)count : 0;
    return count > 0;
}

static bool take_greeting(struct client *client)
{
    if (!send_all(client, (const uint8_t[]){ASK_FOR_GREETING}, 1))
        return false;
    for (uint64_t start = pfc_now_ns(); client->held < GREETING_SIZE && !client->is_closed &&
                                        pfc_now_ns() - start < client->patience_ns;)
        receive(client, GREETING_SIZE - client->held);
    if (client->held < GREETING_SIZE) {
        command_say("%s: the daemon sent no greeting; is another client connected?", client->host);
        return false;
    }
    const uint8_t *greeting = client->bytes;
    client->big_endian = !greeting[3];
    client->held = 0;
    /* SB-1 counters, aligned addresses of 4 bytes, and driver version 2. */
    if (greeting[0] <= 4 && (greeting[1] == 0 || greeting[1] == 4) && greeting[2] == 1 &&
        greeting[3] <= 1 && greeting[4] == 0 && greeting[6] == 2)
        return true;
    command_say("%s: the greeting is not that of an SB-1 profiler of version 2 with aligned 4-byte "
                "addresses, and no other layout is known",
                client->host);
    return false;
}

static size_t make_request(const struct client *client, const struct plan *plan, uint8_t *request)
{
    request[0] = START;
    request[1] = (uint8_t)plan->slot_count;
    for (size_t i = 0; i < plan->slot_count; i++) {
        const struct plan_slot *slot = &plan->slots[i];
        uint8_t *p = request + START_HEADER_SIZE + i * START_SLOT_SIZE;
        p[0] = (uint8_t)slot->used;
        for (size_t counter = 0; counter < slot->used; counter++) {
            p[8 + 2 * counter] = p[9 + 2 * counter] = slot->codes[counter];
            for (size_t byte = 0; byte < 8; byte++)
                p[16 + 8 * counter + (client->big_endian ? 7 - byte : byte)] =
                    (uint8_t)(slot->periods[counter] >> 8 * byte);
        }
    }
    return START_HEADER_SIZE + (size_t)plan->slot_count * START_SLOT_SIZE;
}

/* Returns the size of a message from its first 4 bytes, or 0 if its type is unknown. */
static size_t message_size(const struct client *client, const uint8_t *p)
{
    switch (p[0]) {
    case MESSAGE_STOPPED:
        return STOPPED_SIZE;
    case MESSAGE_PID_IMAGE:
        return PID_IMAGE_SIZE;
    case MESSAGE_CONTEXT:
        return 8;
    case MESSAGE_EVENTS:
        return 4 + 4 * (size_t)(client->big_endian ? p[2] << 8 | p[3] : p[3] << 8 | p[2]);
    default:
        return 0;
    }
}

/* A chunk holds whole messages, so that it can be read without its neighbours. */
static void save_messages(struct client *client)
{
    size_t whole = 0;
    while (!client->has_lost_framing && client->held - whole >= 4) {
        size_t size = message_size(client, client->bytes + whole);
        client->has_lost_framing = size == 0;
        if (size > client->held - whole)
            break;
        client->has_stopped |= client->bytes[whole] == MESSAGE_STOPPED;
        whole += size;
    }
    whole = client->has_lost_framing ? client->held : whole;
    if (whole > 0)
        pfc_write(&client->file, "SMSG", client->bytes, whole);
    memmove(client->bytes, client->bytes + whole, client->held - whole);
    client->held -= whole;
}

static bool copy_some(struct client *client)
{
    bool has_bytes = receive(client, sizeof client->bytes - client->held);
    save_messages(client);
    return has_bytes;
}

/* The daemon can miss its last wake-up, and then never sends STOPPED. */
static void wait_for_stop(struct client *client)
{
    int signals = command_signal_count();
    uint64_t last = pfc_now_ns();
    while (!client->is_closed && !client->has_stopped && command_signal_count() == signals &&
           pfc_now_ns() - last < client->patience_ns)
        last = copy_some(client) ? pfc_now_ns() : last;
}

static bool record(struct client *client)
{
    while (!client->is_closed && !client->file.error && !command_should_stop())
        copy_some(client);
    client->file.end_ns = pfc_now_ns();
    if (!client->is_closed && send_all(client, (const uint8_t[]){STOP}, 1))
        wait_for_stop(client);
    if (client->held > 0) {
        pfc_fact(&client->file, "cut=1");
        pfc_write(&client->file, "SMSG", client->bytes, client->held);
    }
    /* After a message of unknown size, a STOPPED message cannot be recognised. */
    if (client->has_stopped || (client->has_lost_framing && client->is_closed))
        return true;
    command_say("%s: %s; the last samples are missing", client->host,
                client->is_closed ? "the connection ended early"
                                  : "the daemon did not confirm the stop");
    return !client->is_closed;
}

int main(int argc, char **argv)
{
    static struct client client = {.patience_ns = 5000000000};
    const char *port = "1250";
    struct plan plan;
    plan_start(&plan);
    for (int option; (option = getopt(argc, argv, PLAN_OPTIONS "p:w:")) != -1;) {
        if (option == 'p')
            port = optarg;
        else if (option == 'w')
            client.patience_ns = command_seconds_to_ns(optarg);
        else
            plan_take_option(&plan, option, optarg);
    }
    command_number(port, "a port", 1, 65535);
    if (!plan.output || optind != argc - 1)
        command_usage_error("give -o FILE and one host");
    client.host = argv[optind];
    if (!connect_to(&client, port))
        return COMMAND_FAILED;

    /* The file is opened late, so that a failure to start leaves an earlier capture alone. */
    bool ok = take_greeting(&client) &&
              (pfc_open(&client.file, plan.output, "sb1250", client.big_endian) ||
               command_fail(plan.output, "open"));
    if (!ok) {
        send(client.socket, (const uint8_t[START_HEADER_SIZE]){DECLINE}, START_HEADER_SIZE,
             MSG_NOSIGNAL);
        return COMMAND_FAILED;
    }
    command_start(plan.duration_ns);
    uint8_t request[START_HEADER_SIZE + PLAN_SLOTS * START_SLOT_SIZE] = {0};
    size_t size = make_request(&client, &plan, request);
    pfc_write(&client.file, "INFO", NULL, 0);
    pfc_write(&client.file, "SGRT", client.bytes, GREETING_SIZE);
    pfc_write(&client.file, "SREQ", request, size);
    ok = send_all(&client, request, size) && record(&client);
    close(client.socket);
    return command_finish(&client.file, plan.output, ok);
}
