// Parsing and querying options. Long names are never abbreviated, so a new one breaks no script.
#include <inttypes.h>
#include <math.h>

#include "cli/cli.h"

struct tsym_general_options tsym_general;

static const struct tsym_option_group general_options = {
	"General",
	(const struct tsym_option[]){
		{ "jobs", 0, "N", "use N threads (default: one for each CPU)",
		  .setting = &tsym_general.jobs },
		{ "strict", 0, NULL, "fail on damaged input instead of keeping what is whole",
		  .flag = &tsym_general.strict },
		{ "quiet", 'q', NULL, "print no notes, warnings or progress",
		  .flag = &tsym_general.quiet },
		{ "help", 'h', NULL, "show this help", .flag = &tsym_general.help },
		{ 0 },
	},
};

static const struct tsym_option *find_by_name(const struct tsym_cli *cli, struct tsym_span name)
{
	TSYM_FOR_EACH (offered, &cli->options) {
		if (tsym_span_is(name, offered->option->name))
			return offered->option;
	}
	return NULL;
}

static const struct tsym_option *find_by_letter(const struct tsym_cli *cli, char letter)
{
	TSYM_FOR_EACH (offered, &cli->options) {
		if (offered->option->letter == letter)
			return offered->option;
	}
	return NULL;
}

static bool has_effect(const struct tsym_command *command, const struct tsym_option *option)
{
	for (size_t i = 0; i < TSYM_MOST_UNUSED_OPTIONS && command->unused[i]; i++) {
		const void *field = command->unused[i];
		if (field == option->flag || field == option->text || field == option->setting ||
		    field == option->list)
			return false;
	}
	return true;
}

static struct tsym_error *offer_group(struct tsym_cli *cli, const struct tsym_option_group *group)
{
	for (const struct tsym_option *option = group->options; option->name; option++) {
		struct tsym_offered_option entry = { option, group,
						     has_effect(cli->command, option) };
		if (!find_by_name(cli, tsym_span_of(option->name)))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&cli->options, entry));
	}
	return NULL;
}

static struct tsym_error *unknown_option(const struct tsym_cli *cli, const char *dashes,
					 struct tsym_span name)
{
	TSYM_FOR_EACH (offered, &cli->options) {
		const char *known = offered->option->name;
		if (offered->has_effect && name.size > 2 &&
		    tsym_span_equal(tsym_span_head(tsym_span_of(known), name.size), name))
			return tsym_error_usage("unknown option %s%.*s; is it --%s?", dashes,
						TSYM_SPAN_ARGS(name), known);
	}
	return tsym_error_usage("unknown option %s%.*s; see 'tracesym %s --help'", dashes,
				TSYM_SPAN_ARGS(name), cli->command->name);
}

struct arguments {
	char **next, **end;
};

// `attached` is the value that came in the same argument, or NULL.
static struct tsym_error *take_value(const struct tsym_option *option, const char *attached,
				     struct arguments *rest)
{
	if (!option->value && attached)
		return tsym_error_usage("--%s takes no value", option->name);
	if (option->value && !attached && rest->next == rest->end)
		return tsym_error_usage("--%s needs a value: %s", option->name, option->value);

	const char *value = !option->value ? "" : attached ? attached : *rest->next++;
	if (option->flag)
		*option->flag = true;
	else if (option->text)
		*option->text = value;
	else if (option->setting)
		*option->setting = (struct tsym_setting){ option->name, value };
	else
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(option->list, value));
	return NULL;
}

static struct tsym_error *parse_long(struct tsym_cli *cli, const char *text, struct arguments *rest)
{
	const char *equals = strchr(text, '=');
	struct tsym_span name = equals ? tsym_span_between(text, equals) : tsym_span_of(text);
	const struct tsym_option *option = find_by_name(cli, name);
	if (!option)
		return unknown_option(cli, "--", name);
	if (option->position && *option->flag)
		return tsym_error_usage("--%s is given twice", option->name);
	if (option->position)
		*option->position = cli->operands.count;
	return take_value(option, equals ? equals + 1 : NULL, rest);
}

static struct tsym_error *parse_letters(struct tsym_cli *cli, const char *letters,
					struct arguments *rest)
{
	for (; *letters; letters++) {
		const struct tsym_option *option = find_by_letter(cli, *letters);
		if (!option)
			return unknown_option(cli, "-", (struct tsym_span){ letters, 1 });
		if (option->value)
			return take_value(option, letters[1] ? letters + 1 : NULL, rest);
		TSYM_TRY(take_value(option, NULL, rest));
	}
	return NULL;
}

struct tsym_error *tsym_cli_parse(struct tsym_cli *cli, const struct tsym_command *command,
				  int argc, char **argv)
{
	cli->command = command;
	for (size_t i = 0; i < TSYM_MOST_OPTION_GROUPS && command->groups[i]; i++)
		TSYM_TRY(offer_group(cli, command->groups[i]));
	TSYM_TRY(offer_group(cli, &general_options));

	bool options_ended = false;
	for (struct arguments rest = { argv, argv + argc }; rest.next < rest.end;) {
		const char *argument = *rest.next++;
		options_ended |= command->takes_command && cli->operands.count;
		if (options_ended || argument[0] != '-' || argument[1] == '\0')
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&cli->operands, argument));
		else if (argument[1] != '-')
			TSYM_TRY(parse_letters(cli, argument + 1, &rest));
		else if (argument[2] != '\0')
			TSYM_TRY(parse_long(cli, argument + 2, &rest));
		else
			options_ended = true;
	}
	return NULL;
}

struct tsym_error *tsym_setting_number(struct tsym_setting setting, uint64_t least, uint64_t most,
				       uint64_t *value)
{
	const char *name = setting.option, *text = setting.text;
	if (!text)
		return NULL;
	uint64_t number;
	if (!tsym_parse_decimal(tsym_span_of(text), &number) || number < least || number > most)
		return tsym_error_usage("--%s takes a whole number from %" PRIu64 " to %" PRIu64
					", not '%s'",
					name, least, most, text);
	*value = number;
	return NULL;
}

struct tsym_error *tsym_setting_percent(struct tsym_setting setting, double *value)
{
	const char *name = setting.option, *text = setting.text;
	if (!text)
		return NULL;
	char *end;
	double number = strtod(text, &end);
	if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(number) || number < 0)
		return tsym_error_usage("--%s takes a percentage such as 2.5%%, not '%s'", name,
					text);
	*value = number;
	return NULL;
}

struct tsym_error *tsym_setting_choice(struct tsym_setting setting, const char *const *choices,
				       int *value)
{
	const char *name = setting.option, *text = setting.text;
	if (!text)
		return NULL;
	TSYM_SCOPED(tsym_buffer) list = { 0 };
	for (int i = 0; choices[i]; i++) {
		if (strcmp(text, choices[i]) == 0) {
			*value = i;
			return NULL;
		}
		tsym_put_format(&list, "%s%s",
				i == 0		 ? ""
				: choices[i + 1] ? ", "
						 : " or ",
				choices[i]);
	}
	TSYM_TRY_ALLOC(tsym_buffer_text(&list));
	return tsym_error_usage("--%s takes %s, not '%s'", name, list.data, text);
}
