/* A Linux module that warns as it is loaded, and then faults in a work item. Each line that a trace
 * should show is marked. */
#include <linux/module.h>
#include <linux/workqueue.h>

#define APART __attribute__((noipa))

struct packet {
    int length;
    int *payload;
};

static struct packet broken = {64, NULL};
static struct packet *volatile next_packet = &broken;
static volatile int total;

/* This makes the code longer than a page, so that an address alone does not give its place. */
#define FOUR(x) x x x x
APART void router_idle(void)
{
    FOUR(FOUR(FOUR(FOUR(total += total >> 3; total ^= 5;))))
}
EXPORT_SYMBOL(router_idle);

static APART int checksum(const struct packet *packet)
{
    int sum = packet->length * 3;
    return sum + packet->payload[2]; /* checksum */
}

static APART void parse(const struct packet *packet)
{
    total++;
    total += checksum(packet); /* parse */
    total++;
}

static APART void forward(const struct packet *packet)
{
    total--;
    parse(packet); /* forward */
    total--;
}

APART void router_receive(void)
{
    forward(next_packet); /* router_receive */
    total += 2;
}
EXPORT_SYMBOL(router_receive);

static void poll_port(struct work_struct *work)
{
    router_receive(); /* poll_port */
    total += 3;
}

static DECLARE_DELAYED_WORK(polling, poll_port);

static APART void check_port(void)
{
    WARN_ON(total == 0); /* check_port */
    total += 4;
}

static int __init start(void)
{
    check_port(); /* start */
    schedule_delayed_work(&polling, HZ / 2);
    return 0;
}
module_init(start);

MODULE_LICENSE("GPL");
