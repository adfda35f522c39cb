// SPDX-License-Identifier: GPL-2.0-only
/* Prometheus's text format. */
#include "output/metrics.h"
#include "output/text/field.h"

static void print_quoted(FILE *out, const char *text)
{
	(void)fputc('"', out);
	for (; *text; text++) {
		if (strchr("\\\"\n", *text))
			(void)fputc('\\', out);
		(void)fputc(*text == '\n' ? 'n' : *text, out);
	}
	(void)fputc('"', out);
}

static void print_sample(FILE *out, const char *name, const json_t *sample)
{
	json_t *labels = json_object_get(sample, "labels");
	const char *label, *lead = "{";
	const json_t *text;

	(void)fputs(name, out);
	json_object_foreach(labels, label, text) {
		(void)fprintf(out, "%s%s=", lead, label);
		print_quoted(out, json_string_value(text));
		lead = ",";
	}
	(void)fprintf(out, "%s %.15g\n", json_object_size(labels) ? "}" : "",
		      field_amount(sample, "value"));
}

void metrics_print(FILE *out, const json_t *metrics)
{
	const json_t *metric, *sample;
	size_t i, j;

	json_array_foreach(metrics, i, metric) {
		const char *name = json_text(metric, "name");

		(void)fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, json_text(metric, "help"),
			      name, json_text(metric, "type"));
		json_array_foreach(json_object_get(metric, "samples"), j, sample)
			print_sample(out, name, sample);
	}
}
