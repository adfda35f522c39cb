// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/files/files.h"

#include <fnmatch.h>

#include "base/file.h"
#include "output/text/field.h"

/* One byte in nine of random data is a control character. */
#define CONTROLS_PER_CENT_MAX 4

/* What a bundle has beside its logs. The second are names that a user's own log may have too. */
#define BUNDLE_TEXTS                                                                \
	"summary.txt,summary.zh_cn.txt,doctor.txt,kernel-options.txt,history.json," \
	"postmortem.json,incident.html,incident.zh_cn.html,postmortem.html,"        \
	"postmortem.zh_cn.html,soak.html,soak.zh_cn.html"
#define BUNDLE_FACTS "host.txt,pci.txt"
#define COMPRESSIONS "gz,xz,zst,bz2,lz4"

static const struct {
	const char *name, *meaning;
} reasons[SKIP_COUNT] = {
	[SKIP_EMPTY] = { "empty", _("empty files") },
	[SKIP_BINARY] = { "binary", _("binary data") },
	[SKIP_JOURNAL] = { "journal", _("binary journals") },
	[SKIP_OTHER_ARCHIVE] = { "archive", _("7z and RAR archives, which you must unpack first") },
	[SKIP_SYSTEM] = { "system", _("files of /proc and /sys") },
	[SKIP_SETTINGS] = { "settings", _("settings and other data") },
	[SKIP_DOCUMENT] = { "document", _("documents and source code") },
	[SKIP_SUMMARY] = { "summary", _("summaries and reports") },
	[SKIP_LINK] = { "link", _("links, which are not followed") },
	[SKIP_SPECIAL] = { "special", _("devices, pipes and sockets") },
};

/* Names and extensions are in lower case, and a stem is a name up to its first dot. */
static const struct {
	enum skip why;
	const char *extensions, *stems;
} kinds[] = {
	{ SKIP_BINARY,
	  "so,ko,o,a,pyc,pt,pth,safetensors,gguf,onnx,om,npy,npz,whl,jar,deb,rpm,iso,img",
	  "lastlog,wtmp,btmp,faillog,tallylog,vmcore" },
	{ SKIP_DOCUMENT,
	  "md,rst,adoc,tex,html,htm,ipynb,po,patch,diff,c,h,cc,cpp,cxx,hpp,cu,cuh,hip,cl,py,pyi,sh,"
	  "go,rs,java,js,ts,pl,rb,lua,cmake,mk",
	  "readme,license,copying,changelog,makefile,dockerfile,cmakelists" },
	{ SKIP_SETTINGS,
	  "conf,cfg,cnf,ini,toml,yaml,yml,xml,properties,rules,service,repo,env,bash_history,"
	  "zsh_history,bashrc",
	  "" },
};

static const struct {
	enum skip why;
	const char *folder;
} places[] = {
	{ SKIP_NONE, "/pstore/" },
	{ SKIP_SYSTEM, "/proc/" },
	{ SKIP_SYSTEM, "/sys/" },
	{ SKIP_SETTINGS, "/etc/" },
	{ SKIP_SETTINGS, "/vendor/usr/" },
	{ SKIP_SETTINGS, "/vendor/opt/" },
	{ SKIP_SUMMARY, "/sos_reports/" },
	{ SKIP_DOCUMENT, "/usr/share/" },
	{ SKIP_DOCUMENT, "/usr/src/" },
	{ SKIP_DOCUMENT, "/usr/include/" },
	{ SKIP_DOCUMENT, "/usr/lib/" },
	{ SKIP_DOCUMENT, "/site-packages/" },
	{ SKIP_DOCUMENT, "/node_modules/" },
	{ SKIP_DOCUMENT, "/.git/" },
	{ SKIP_DOCUMENT, "/doc/" },
	{ SKIP_DOCUMENT, "/docs/" },
};

struct file_name {
	char whole[NAME_MAX + 1], stem[NAME_MAX + 1], extension[NAME_MAX + 1];
};

/* Without the extension of a compression. */
static struct file_name name_of(const char *path)
{
	struct file_name name;
	char *dot;

	STR_SET(name.whole, base_name(path));
	for (char *at = name.whole; *at; at++)
		if (*at >= 'A' && *at <= 'Z')
			*at += 'a' - 'A';
	dot = strrchr(name.whole, '.');
	if (dot && str_list_has(COMPRESSIONS, dot + 1)) {
		*dot = '\0';
		dot = strrchr(name.whole, '.');
	}
	STR_SET(name.extension, dot ? dot + 1 : "");
	STR_SET(name.stem, name.whole);
	*strchrnul(name.stem, '.') = '\0';
	return name;
}

static bool is_among(const char *list, const char *word)
{
	return *word && str_list_has(list, word);
}

/* A sosreport names a file after its command, which may end in a unit's name. */
static bool says_log(const struct file_name *name)
{
	return str_after(name->whole, "journalctl_") || str_equal(name->extension, "log") ||
	       fnmatch("*.log[._-][0-9]*", name->whole, 0) == 0;
}

/* The shell makes an operand of each file of "bundle/" and a star. */
static bool is_beside_summary(const char *name)
{
	char path[PATH_MAX] = "";

	STR_ADD(path, "%.*ssummary.zh_CN.txt", (int)(base_name(name) - name), name);
	return file_exists(path);
}

enum skip skip_by_name(const struct walk_entry *entry)
{
	struct file_name name = name_of(entry->name);
	const char *path = entry->path;

	if (path && is_among(BUNDLE_TEXTS, name.whole))
		return SKIP_SUMMARY;
	if (!path && is_among(BUNDLE_TEXTS "," BUNDLE_FACTS, name.whole) &&
	    is_beside_summary(entry->name))
		return SKIP_SUMMARY;
	if (!path || says_log(&name))
		return SKIP_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (strstr(path, places[i].folder) || str_after(path, places[i].folder + 1))
			return places[i].why;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (is_among(kinds[i].extensions, name.extension) ||
		    is_among(kinds[i].stems, name.stem))
			return kinds[i].why;
	return SKIP_NONE;
}

/* A crash leaves runs of zeros in a log, so only the bytes between them are judged. */
static bool is_binary(const char *head, size_t length)
{
	size_t controls = 0, others = 0;

	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)head[i];

		others += c != 0;
		controls += c && c < '\b';
		controls += c > '\r' && c < ' ' && c != '\033';
	}
	return !others || controls * 100 > others * CONTROLS_PER_CENT_MAX;
}

#define HAS(text) memmem(head, length, text, sizeof(text) - 1)
#define STARTS(magic) STARTS_WITH(head, length, 0, magic)

enum skip skip_by_content(const struct walk_entry *entry, const char *head, size_t length)
{
	struct file_name name = name_of(entry->name);

	if (STARTS("LPKSHHRH"))
		return SKIP_JOURNAL;
	if (STARTS("7z\xbc\xaf") || STARTS("Rar!\x1a"))
		return SKIP_OTHER_ARCHIVE;
	if (STARTS("PK\3\4") || STARTS("\177ELF") || is_binary(head, length))
		return SKIP_BINARY;
	if (!entry->path || says_log(&name))
		return SKIP_NONE;
	/* Each of their lines starts with the file that it is from. */
	if (is_among(BUNDLE_FACTS, name.whole) &&
	    (STARTS("/sys/") || STARTS("/etc/") || STARTS("/proc/")))
		return SKIP_SYSTEM;
	if (STARTS("#!/"))
		return SKIP_DOCUMENT;
	/* Docker and journalctl write logs as JSON. */
	if (str_equal(name.extension, "json") && !HAS("{\"log\":") && !HAS("\"MESSAGE\"") &&
	    !HAS("\"__CURSOR\""))
		return SKIP_SETTINGS;
	return SKIP_NONE;
}

void skipped_add(struct skipped skipped[SKIP_COUNT], enum skip why, const char *name)
{
	char **examples = skipped[why].examples;
	int at = 0;

	skipped[why].count++;
	while (at < SKIP_EXAMPLES && examples[at] && strcmp(examples[at], name) <= 0)
		at++;
	if (at == SKIP_EXAMPLES)
		return;
	free(examples[SKIP_EXAMPLES - 1]);
	memmove(examples + at + 1, examples + at,
		(size_t)(SKIP_EXAMPLES - 1 - at) * sizeof(char *));
	examples[at] = strdup(name);
}

json_t *skipped_json(const struct skipped skipped[SKIP_COUNT])
{
	json_t *list = json_array();

	for (enum skip why = 0; why < SKIP_COUNT; why++) {
		json_t *item, *examples;

		if (!skipped[why].count)
			continue;
		examples = json_array();
		for (int i = 0; i < SKIP_EXAMPLES && skipped[why].examples[i]; i++)
			json_array_append_new(examples, json_string(skipped[why].examples[i]));
		item = json_pack("{sssssIso}", "reason", reasons[why].name, "meaning",
				 reasons[why].meaning, "count", (json_int_t)skipped[why].count,
				 "examples", examples);
		if (why == SKIP_JOURNAL)
			json_put_text(
				item, "advice",
				_("To read one: journalctl --file FILE | accelwardctl diagnose"));
		json_array_append_new(list, item);
	}
	return list;
}

void skipped_print(FILE *out, const json_t *skipped)
{
	const json_t *item;
	size_t i;

	json_array_foreach(skipped, i, item) {
		const char *example =
			json_string_value(json_array_get(json_object_get(item, "examples"), 0))
				?: "";
		long long count = field_integer(item, "count");

		if (count == 1)
			paragraph_print(out, "  - ", STYLE_DIM, _("%s: %s"),
					json_text(item, "meaning"), example);
		else
			paragraph_print(out, "  - ", STYLE_DIM, _("%s: %lld, such as %s"),
					json_text(item, "meaning"), count, example);
		if (json_object_get(item, "advice"))
			paragraph_print(out, "    ", STYLE_PLAIN, "%s", json_text(item, "advice"));
	}
}
