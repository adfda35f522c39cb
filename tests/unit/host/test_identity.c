// SPDX-License-Identifier: GPL-2.0-only
/* Whose job a process is, over made-up /proc and runtime files. */
#include <errno.h>

#include "../vendor/vendor_tree.h"
#include "host/proc/proc.h"

#define ID "3f2a9c1b5d7e0a465d7e0a465d7e0a465d7e0a465d7e0a465d7e0a465d7e0a46"
#define OUTER "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define POD "pod0b1c2d3e_4f50_6172_8394_a5b6c7d8e9f0"
#define STAT_TAIL " 49 49 0 -1 4194560 1 0 0 0 0 0 0 0 20 0 1 0 987654 1 1\n"
#define COMMAND(pid, text) host_put_bytes("/proc/" #pid "/cmdline", text, sizeof(text))
#define MINDIE_CONFIG                                                                     \
	"{\"BackendConfig\": {\"ModelDeployConfig\": {\"ModelConfig\": [{\"modelName\": " \
	"\"qwen2.5-7b\"}]}}}"

static struct identity who;

static void add_process(const char *cgroup)
{
	host_put("/etc/passwd", "root:x:0:0::/root:/bin/sh\nli:x:1000:1000::/home/li:/bin/sh\n");
	host_put("/proc/50/stat", "50 (python3) S 49" STAT_TAIL);
	host_put("/proc/50/status", "Name:\tpython3\nUid:\t1000\t0\t0\t0\nNSpid:\t50\t20\t7\n");
	host_put("/proc/50/cgroup", "0::%s\n", cgroup);
}

static void assert_names(const char *expected)
{
	char names[512] = "";

	assert_int_equal(identity_read(50, &who), 0);
	STR_ADD(names, "%.8s|%s|%s|%s|%s", who.container, who.container_name, who.image,
		who.pod_namespace, who.pod);
	assert_string_equal(names, expected);
}

static void assert_model(const char *expected)
{
	identity_read_command(50, &who);
	assert_string_equal(who.model, expected);
}

static void cgroups_of_both_versions(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "0::/system.slice/mindie.service\n", "mindie.service||" },
		{ "0::/user.slice/user-0.slice/user@0.service/app.slice/vllm.service/worker\n",
		  "vllm.service||" },
		{ "0::/user.slice/user-1000.slice/user@1000.service/app.slice/vllm.service\n",
		  "user@1000.service||" },
		{ "0::/system.slice/docker-" ID ".scope\n", "docker-" ID ".scope|3f2a9c1b|" },
		{ "5:memory:/docker/" ID "\n3:cpu,cpuacct:/\n1:name=systemd:/docker/" ID "\n0::/\n",
		  "|3f2a9c1b|" },
		{ "4:pids:/system.slice/old.service\n1:name=systemd:/system.slice/new.service\n",
		  "new.service||" },
		{ "2:cpu:/kubepods/burstable/" POD "/" ID "\n", "|3f2a9c1b|" },
		{ "2:cpu:/kubepods.slice/kubepods-" POD ".slice/cri-containerd-" ID ".scope\n",
		  "|3f2a9c1b|" },
		{ "2:cpu:/system.slice/containerd.service/kubepods-" POD ".slice:cri-containerd:" ID
		  "\n",
		  "|3f2a9c1b|" },
		{ "2:cpu:/machine.slice/libpod-" ID ".scope/container\n", "|3f2a9c1b|" },
		{ "2:cpu:/machine.slice/libpod-conmon-" ID ".scope\n", "||" },
		{ "2:cpu:/kubepods.slice/crio-" ID ".scope\n", "|3f2a9c1b|" },
		{ "2:cpu:/isulad/" ID "\n", "|3f2a9c1b|" },
		{ "2:cpu:/docker/" OUTER "/kubepods/" POD "/" ID "\n", "|3f2a9c1b|" },
		{ "2:cpu:/f" ID "\n", "||" },
		{ "7:freezer:/slurm/uid_1000/job_4711/step_0\n", "||4711" },
		{ "0::/system.slice/slurmstepd.scope/job_4711/step_batch/user/task_0\n",
		  "slurmstepd.scope||4711" },
		{ "0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0\n",
		  "slurmstepd.scope||sEKNKTV3WPV500" },
		{ "0::/batch/job_4711\n", "||" },
		{ "\n\nnonsense\n:\n::", "||" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cgroup_names names;
		char text[256] = "";

		cgroup_parse(cases[i][0], &names);
		STR_ADD(text, "%s|%.8s|%s", names.unit, names.container, names.job);
		assert_string_equal(text, cases[i][1]);
	}
}

static void a_process_of_any_name(void **state UNUSED)
{
	add_process("/system.slice/vllm.service");
	host_put("/proc/50/stat", "50 (a) Z 1 (\n\033[2J) S 49" STAT_TAIL);
	assert_names("||||");
	assert_true(who.known);
	assert_false(who.kernel_thread);
	assert_string_equal(who.comm, "a) Z 1 (??[2J");
	assert_string_equal(who.user, "li");
	assert_string_equal(who.unit, "vllm.service");
	assert_int_equal(who.uid, 1000);
	assert_int_equal(who.parent, 49);
	assert_int_equal(who.group, 49);
	assert_int_equal(who.container_pid, 7);
	assert_int_equal(who.start_ticks, 987654);

	host_put("/proc/50/stat",
		 "50 (kworker/0:1) I 2 0 0 0 -1 69238880 0 0 0 0 0 0 0 0 20 0 1 0 7 0 0\n");
	assert_names("||||");
	assert_true(who.kernel_thread);
	assert_int_equal(identity_read(51, &who), -ESRCH);
	assert_false(who.known);
}

static void this_very_process(void **state UNUSED)
{
	path_set_root("");
	assert_int_equal(identity_read(getpid(), &who), 0);
	identity_read_command(getpid(), &who);
	assert_string_equal(who.comm, "test_identity");
	assert_int_equal(who.parent, getppid());
	assert_int_equal(who.uid, getuid());
	assert_has(who.command, "test_identity");
}

static void the_container_pid_without_nspid(void **state UNUSED)
{
	add_process("/docker/" ID);
	host_put("/proc/50/status", "Uid:\t0\t0\t0\t0\n");
	host_link("/proc/1/ns/pid", "pid:[1]");
	host_link("/proc/50/ns/pid", "pid:[2]");
	host_put("/proc/50/root/proc/1/sched", "(50, #threads: (49, #threads: 1)\n");
	host_put("/proc/50/root/proc/8/sched", "python3 (50, #threads: 9)\n");
	assert_names("3f2a9c1b||||");
	assert_int_equal(who.container_pid, 8);
}

static void docker_with_its_data_elsewhere(void **state UNUSED)
{
	add_process("/docker/" ID);
	host_put("/etc/docker/daemon.json", "{\"data-root\": \"/data/docker\"}");
	host_put("/data/docker/containers/" ID "/config.v2.json",
		 "{\"Name\": \"/qwen\\u001b\", \"Image\": \"sha256:1\", \"Max\": "
		 "18446744073709551615, \"Config\": {\"Image\": \"mindie:2.0\"}}");
	assert_names("3f2a9c1b|qwen?|mindie:2.0||");
	host_put("/etc/docker/daemon.json", "{}");
	host_put("/run/docker.pid", "77");
	host_put_bytes("/proc/77/cmdline", "dockerd\0--data-root\0/data/docker", 33);
	assert_names("3f2a9c1b|qwen?|mindie:2.0||");
	host_put("/data/docker/containers/" ID "/config.v2.json",
		 "{\"Name\": \"/k8s_x\", \"Config\": {\"Image\": \"i\", \"Labels\": "
		 "{\"io.kubernetes.pod.name\": \"p\", "
		 "\"io.kubernetes.pod.namespace\": \"n\", \"io.kubernetes.container.name\": "
		 "\"c\"}}}");
	assert_names("3f2a9c1b|c|i|n|p");
	host_put("/data/docker/containers/" ID "/config.v2.json", "{\"Name\": \"/half");
	assert_names("3f2a9c1b||||");
}

static void containerd(void **state UNUSED)
{
	add_process("/kubepods/" POD "/" ID);
	host_put("/run/containerd/io.containerd.runtime.v2.task/k8s.io/" ID "/config.json",
		 "{\"annotations\": {\"io.kubernetes.cri.container-name\": \"c\", "
		 "\"io.kubernetes.cri.image-name\": \"i\", "
		 "\"io.kubernetes.cri.sandbox-name\": \"p\", "
		 "\"io.kubernetes.cri.sandbox-namespace\": \"n\"}}");
	assert_names("3f2a9c1b|c|i|n|p");
}

static void crio(void **state UNUSED)
{
	add_process("/kubepods.slice/crio-" ID ".scope");
	host_put("/run/containers/storage/overlay-containers/" ID "/userdata/config.json",
		 "{\"annotations\": {\"io.kubernetes.container.name\": \"c\", "
		 "\"io.kubernetes.cri-o.ImageName\": \"i\", "
		 "\"io.kubernetes.pod.name\": \"p\", \"io.kubernetes.pod.namespace\": \"n\"}}");
	assert_names("3f2a9c1b|c|i|n|p");
}

static void podman_with_and_without_root(void **state UNUSED)
{
	const char *list = "[{\"id\": \"" OUTER "\", \"names\": [\"other\"]}, {\"id\": \"" ID
			   "\", \"names\": [\"qwen\"], "
			   "\"metadata\": \"{\\\"image-name\\\": \\\"localhost/vllm:1\\\"}\"}]";

	add_process("/machine.slice/libpod-" ID ".scope");
	host_put("/home/li/.local/share/containers/storage/overlay-containers/containers.json",
		 "%s", list);
	assert_names("3f2a9c1b|qwen|localhost/vllm:1||");
	host_remove("/home");
	host_put("/var/lib/containers/storage/overlay-containers/volatile-containers.json", "%s",
		 list);
	assert_names("3f2a9c1b|qwen|localhost/vllm:1||");
}

static void isulad(void **state UNUSED)
{
	add_process("/isulad/" ID);
	host_put("/var/lib/isulad/engines/lcr/" ID "/config.v2.json",
		 "{\"CommonConfig\": {\"Name\": \"qwen\", \"Image\": \"mindie:2.0\", \"Config\": "
		 "{}}, \"Image\": \"sha256:1\"}");
	assert_names("3f2a9c1b|qwen|mindie:2.0||");
}

static void runc_with_a_name_for_an_id(void **state UNUSED)
{
	add_process("/user.slice/qwen");
	assert_names("||||");
	host_put("/run/runc/qwen/state.json", "{}");
	assert_names("qwen|qwen|||");
	host_put("/proc/50/status", "Uid:\t0\nNSpid:\t50\n");
	assert_names("||||");
}

static void the_kubelets_links_for_any_runtime(void **state UNUSED)
{
	add_process("/kubepods/" POD "/" ID);
	host_link("/var/log/containers/a_b_c-" OUTER ".log", "/nowhere");
	host_link("/var/log/containers/qwen-0_serving_vllm-main-" ID ".log", "/nowhere");
	assert_names("3f2a9c1b|vllm-main||serving|qwen-0");
}

static void the_model_from_a_servers_options(void **state UNUSED)
{
	add_process("/");
	COMMAND(50,
		"/usr/bin/python3\0/usr/local/bin/vllm\0serve\0Qwen/Qwen2-7B\0--api-key\0secret");
	assert_model("Qwen/Qwen2-7B");
	assert_string_equal(
		who.command,
		"/usr/bin/python3 /usr/local/bin/vllm serve Qwen/Qwen2-7B --api-key secret");
	COMMAND(50, "python\0-m\0vllm.entrypoints.openai.api_server\0--model=/home/li/Qwen-72B/");
	assert_model("Qwen-72B");
	COMMAND(50, "vllm\0serve\0/cache/x\0--served-model-name\0chat");
	assert_model("chat");
	COMMAND(50, "vllm\0serve\0--model\0/hub/models--Qwen--Qwen2/snapshots/a1b2");
	assert_model("models--Qwen--Qwen2");
	COMMAND(50, "vllm\0serve\0s3://li:secret@store/qwen?token=secret");
	assert_model("qwen");
	COMMAND(50, "/opt/gpustack/llama-box\0--model\0/x.gguf\0--alias\0deepseek");
	assert_model("deepseek");
	COMMAND(50, "python3\0train.py\0--model\0private");
	assert_model("");
}

static void a_worker_has_its_servers_model(void **state UNUSED)
{
	add_process("/");
	COMMAND(50, "VLLM::Worker_TP0\0\0\0");
	COMMAND(49, "vllm\0serve\0Qwen/Qwen2-7B");
	assert_model("Qwen/Qwen2-7B");
	assert_string_equal(who.command, "VLLM::Worker_TP0");
}

static void mindies_config_is_read_through_no_link(void **state UNUSED)
{
	add_process("/");
	COMMAND(50, "./bin/mindieservice_daemon");
	host_link("/proc/50/exe", "/opt/mindie-service/bin/mindieservice_daemon");
	host_put("/proc/50/root/opt/mindie-service/conf/config.json", MINDIE_CONFIG);
	assert_model("qwen2.5-7b");
	host_remove("/proc/50/root");
	host_put("/proc/50/cwd/conf/config.json", MINDIE_CONFIG);
	assert_model("qwen2.5-7b");

	host_put("/elsewhere/config.json", MINDIE_CONFIG);
	host_link("/proc/50/cwd/conf/config.json", PATH("/elsewhere/config.json"));
	assert_model("");
	host_put_hanging("/proc/50/cwd/conf/config.json");
	assert_model("");
	host_link("/proc/50/cwd/conf", PATH("/elsewhere"));
	assert_model("");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(cgroups_of_both_versions),
		TREE_TEST(a_process_of_any_name),
		TREE_TEST(this_very_process),
		TREE_TEST(the_container_pid_without_nspid),
		TREE_TEST(docker_with_its_data_elsewhere),
		TREE_TEST(containerd),
		TREE_TEST(crio),
		TREE_TEST(podman_with_and_without_root),
		TREE_TEST(isulad),
		TREE_TEST(runc_with_a_name_for_an_id),
		TREE_TEST(the_kubelets_links_for_any_runtime),
		TREE_TEST(the_model_from_a_servers_options),
		TREE_TEST(a_worker_has_its_servers_model),
		TREE_TEST(mindies_config_is_read_through_no_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
