// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reports a stuck CPU while it is stuck. Each CPU has a timer, and each beat does two things.
 *
 * It looks at the next CPU's beats: if they have stopped, that CPU takes no interrupts. Only time
 * in which the observer itself was beating counts, so a paused VM is no stall.
 *
 * And if it keeps finding the same task in the kernel, it asks that task to reschedule. A task that
 * goes on ignoring this has the CPU stuck. One that obeys may get the CPU straight back, as a
 * real-time task does, and no other task has to win the CPU, so load is no stall either.
 */
#include <linux/module.h>

#include <asm/irq_regs.h>

#include "accelward.h"

#define BEAT_NS (250 * NSEC_PER_MSEC)
/* A beat later than this is overdue, and no gap between two looks counts for more. */
#define LATE_NS (2 * BEAT_NS)
#define REPEAT_MS 60000
#define STACK_DEPTH 32

struct heart {
	struct hrtimer timer;
	raw_spinlock_t lock; /* outside aw_lock; guards the rest */
	u64 beat_ns, looked_ns;
	u64 missed_ns; /* as far as observers have witnessed */
	pid_t pid; /* the task that the last beat found in the kernel, and its context switches */
	unsigned long switches;
	bool asked;	    /* the last beat asked that task to reschedule */
	u64 unscheduled_ns; /* for which it has ignored that */
	u64 lead_ns;	    /* for which it had been seen before it was asked */
	bool stalled, irqs_off, logged;
	bool stuck; /* it has been reported to last AW_STUCK_MS */
	u64 stall_start_ns;
	u64 reported_ns;	 /* its length at the last report */
	struct aw_record report; /* the last, with the card that is only guessed */
};

static DEFINE_PER_CPU(struct heart, hearts);
static struct cpumask beating;

static bool is_stall(u64 duration_ns)
{
	u32 limit_ms = READ_ONCE(aw_settings.stall_ms);

	return limit_ms && duration_ns >= aw_ms_to_ns(limit_ms) && !aw_is_suspending() &&
	       system_state <= SYSTEM_RUNNING;
}

/* Whether a stall is due for a report: its first, the one at AW_STUCK_MS, or one for each minute.
 */
static bool is_due(const struct heart *heart, bool reported, u64 duration_ns)
{
	return is_stall(duration_ns) &&
	       (!reported || (!heart->stuck && duration_ns >= aw_ms_to_ns(AW_STUCK_MS)) ||
		div64_u64(duration_ns, aw_ms_to_ns(REPEAT_MS)) >
			div64_u64(heart->reported_ns, aw_ms_to_ns(REPEAT_MS)));
}

static bool runs_in(const struct module *module, const unsigned long *stack, unsigned int depth)
{
	while (module && depth--)
		if (within_module_core(stack[depth], module))
			return true;
	return false;
}

/* A driver with several cards does not say which of them it is working on. */
static void name_card(struct aw_record *record, const unsigned long *stack, unsigned int depth,
		      const struct task_struct *elsewhere)
{
	const struct aw_card *card;
	unsigned int i, suspects = 0;

	aw_for_each_card(card, i) {
		if (elsewhere ? aw_task_shows(elsewhere, card->driver)
			      : runs_in(card->driver, stack, depth)) {
			record->device = suspects++ ? AW_NO_DEVICE : card->device;
			record->status = card->identity.vendor;
		}
	}
}

static void judge(const struct heart *heart, const unsigned long *stack, unsigned int depth)
{
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i)
		if (runs_in(card->driver, stack, depth))
			aw_judge_stall(card, aw_ns_to_ms(heart->stall_start_ns));
}

/* regs are those of the stuck task, where the beat has interrupted it; otherwise NULL. */
static void report(struct heart *heart, unsigned int cpu, struct pt_regs *regs)
{
	struct aw_record record = {
		.type = heart->stalled ? AW_RECORD_STALL : AW_RECORD_STALL_END,
		.flags = heart->irqs_off ? AW_FLAG_IRQS_OFF : 0,
		.device = AW_NO_DEVICE,
		.cpu = cpu,
		.duration_ms = div_u64(aw_now_ns() - heart->stall_start_ns, NSEC_PER_MSEC),
	};
	unsigned long stack[STACK_DEPTH];
	struct task_struct *task = NULL;
	unsigned int depth = 0;

	rcu_read_lock();
	if (!regs && heart->stalled) {
		task = aw_task_running_on(cpu);
	} else if (regs && !user_mode(regs) && !is_idle_task(current)) {
		task = current;
		stack[0] = instruction_pointer(regs);
		stack[1] = aw_frameless_caller(regs);
		depth = 2 + aw_stack_save(stack + 2, STACK_DEPTH - 2);
	}
	if (task) {
		record.pid = task_tgid_nr(task);
		memcpy(record.comm, task->comm, sizeof(record.comm) - 1);
	}
	raw_spin_lock(&aw_lock);
	name_card(&record, stack, depth, NULL);
	heart->report = record;
	aw_ring_put(&record);
	if (heart->stuck)
		judge(heart, stack, depth);
	if (task && !regs) {
		name_card(&heart->report, NULL, 0, task);
		heart->report.flags |= AW_FLAG_GUESS;
	}
	raw_spin_unlock(&aw_lock);
	rcu_read_unlock();
}

/*
 * The daemon may itself be waiting for the stuck CPU, and so may the task that this beat has
 * interrupted. So the line is written here, and not by a task.
 */
static void log_stall(unsigned int cpu, bool irqs_off, u64 duration_ns)
{
	pr_err_ratelimited("CPU %u has %s for %llu s\n", cpu,
			   irqs_off ? "taken no interrupts" : "not scheduled",
			   div_u64(duration_ns, NSEC_PER_SEC));
}

static void report_stall(struct heart *heart, unsigned int cpu, u64 now, u64 duration_ns,
			 struct pt_regs *regs)
{
	if (!heart->stalled)
		heart->stall_start_ns = now - duration_ns;
	heart->stalled = true;
	heart->reported_ns = duration_ns;
	heart->stuck = duration_ns >= aw_ms_to_ns(AW_STUCK_MS);
	heart->irqs_off = !regs;
	report(heart, cpu, regs);
}

static void end_stall(struct heart *heart, unsigned int cpu, struct pt_regs *regs)
{
	if (!heart->stalled)
		return;
	heart->stalled = false;
	heart->stuck = false;
	heart->logged = false;
	report(heart, cpu, regs);
	heart->irqs_off = false;
}

/* A stall is timed from the first beat that found it, so it never seems older than its cause. */
static void watch_scheduling(struct heart *heart, struct pt_regs *regs, u64 now)
{
	unsigned long switches = current->nvcsw + current->nivcsw;
	bool busy = regs && !user_mode(regs) && (!is_idle_task(current) || in_serving_softirq());
	bool same = busy && heart->pid == current->pid && heart->switches == switches;
	u64 gap_ns = min_t(u64, now - heart->beat_ns, LATE_NS);

	if (same && heart->asked && test_tsk_need_resched(current)) {
		heart->unscheduled_ns += gap_ns;
	} else {
		heart->unscheduled_ns = 0;
		heart->lead_ns = gap_ns;
	}
	heart->asked = same;
	if (same)
		aw_ask_to_reschedule();
	heart->pid = busy ? current->pid : -1;
	heart->switches = switches;
}

static void beat(struct heart *heart, unsigned int cpu, u64 now)
{
	struct pt_regs *regs = get_irq_regs();

	raw_spin_lock(&heart->lock);
	/* The overdue beat comes the moment that interrupts are back, and so finds the culprit. */
	if (heart->irqs_off) {
		end_stall(heart, cpu, regs);
		heart->pid = -1;
	}
	watch_scheduling(heart, regs, now);
	if (!heart->unscheduled_ns)
		end_stall(heart, cpu, NULL);
	else if (is_due(heart, heart->stalled, heart->unscheduled_ns + heart->lead_ns))
		report_stall(heart, cpu, now, heart->unscheduled_ns + heart->lead_ns, regs);
	heart->beat_ns = now;
	heart->looked_ns = now;
	heart->missed_ns = 0;
	raw_spin_unlock(&heart->lock);
}

/* Returns whether that CPU is beating, and so looks after the next one itself. */
static bool look_at(unsigned int cpu)
{
	struct heart *heart = &per_cpu(hearts, cpu);
	bool on_time, is_news, irqs_off;
	u64 now, duration_ns;

	if (!raw_spin_trylock(&heart->lock))
		return aw_now_ns() <= READ_ONCE(heart->beat_ns) + LATE_NS;
	now = aw_now_ns();
	on_time = now - heart->beat_ns <= LATE_NS;
	heart->missed_ns += min_t(u64, now - heart->looked_ns, LATE_NS);
	heart->looked_ns = now;
	if (cpumask_test_cpu(cpu, &beating) && is_due(heart, heart->irqs_off, heart->missed_ns))
		report_stall(heart, cpu, now, heart->missed_ns, NULL);
	is_news = heart->stalled && !heart->logged;
	heart->logged = heart->stalled;
	irqs_off = heart->irqs_off;
	duration_ns = now - heart->stall_start_ns;
	raw_spin_unlock(&heart->lock);
	if (is_news)
		log_stall(cpu, irqs_off, duration_ns);
	return on_time;
}

static void look_at_neighbours(unsigned int self)
{
	unsigned int i;

	for (i = 1; i < nr_cpu_ids; i++) {
		unsigned int cpu = (self + i) % nr_cpu_ids;

		if (!cpumask_test_cpu(cpu, &beating))
			continue;
		if (look_at(cpu))
			return;
		aw_rescue_from(cpu);
	}
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	unsigned int cpu = smp_processor_id();

	beat(container_of(timer, struct heart, timer), cpu, aw_now_ns());
	look_at_neighbours(cpu);
	aw_reboot_look();
	hrtimer_forward_now(timer, ns_to_ktime(BEAT_NS));
	return HRTIMER_RESTART;
}

/* A CPU without a tick was set aside to be left alone. */
static int on_online(unsigned int cpu)
{
	struct heart *heart = &per_cpu(hearts, cpu);
	unsigned long flags;

	if (aw_cpu_is_tickless(cpu))
		return 0;
	raw_spin_lock_irqsave(&heart->lock, flags);
	heart->beat_ns = aw_now_ns();
	heart->looked_ns = heart->beat_ns;
	heart->missed_ns = 0;
	heart->pid = -1;
	cpumask_set_cpu(cpu, &beating);
	raw_spin_unlock_irqrestore(&heart->lock, flags);
	hrtimer_start(&heart->timer, ns_to_ktime(BEAT_NS), AW_TIMER_PINNED);
	return 0;
}

static int on_offline(unsigned int cpu)
{
	struct heart *heart = &per_cpu(hearts, cpu);
	unsigned long flags;

	hrtimer_cancel(&heart->timer);
	raw_spin_lock_irqsave(&heart->lock, flags);
	cpumask_clear_cpu(cpu, &beating);
	end_stall(heart, cpu, NULL);
	raw_spin_unlock_irqrestore(&heart->lock, flags);
	return 0;
}

bool aw_longest_stall(struct aw_record *ret)
{
	u64 longest_ns = 0;
	unsigned int cpu;

	for_each_cpu(cpu, &beating) {
		struct heart *heart = &per_cpu(hearts, cpu);
		unsigned long flags;
		u64 duration_ns;

		if (!READ_ONCE(heart->stalled))
			continue;
		raw_spin_lock_irqsave(&heart->lock, flags);
		duration_ns =
			heart->irqs_off ? heart->missed_ns : heart->unscheduled_ns + heart->lead_ns;
		if (heart->stalled && duration_ns > longest_ns) {
			longest_ns = duration_ns;
			*ret = heart->report;
			ret->duration_ms = min_t(s64, aw_ns_to_ms(duration_ns), UINT_MAX);
		}
		raw_spin_unlock_irqrestore(&heart->lock, flags);
	}
	return longest_ns;
}

/* In a suspend to idle, CPUs stay online while their timers stop, and not all at once. */
void aw_heartbeat_forget_misses(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct heart *heart = &per_cpu(hearts, cpu);

		raw_spin_lock_irq(&heart->lock);
		heart->missed_ns = 0;
		raw_spin_unlock_irq(&heart->lock);
	}
}

int aw_heartbeat_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		raw_spin_lock_init(&per_cpu(hearts, cpu).lock);
		aw_timer_setup(&per_cpu(hearts, cpu).timer, on_timer);
	}
	return aw_cpus_follow(on_online, on_offline);
}

void aw_heartbeat_exit(void)
{
	aw_cpus_unfollow();
}
