#include "api/client.h"

void tsym_symbolizer_destroy(struct tsym_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	tsym_context_destroy(symbolizer->context);
	tsym_client_deinit(&symbolizer->client);
	free(symbolizer);
}
TSYM_DEFINE_AUTO(tsym_symbolizer);

struct tsym_error *tsym_symbolizer_create(const struct tsym_opts *opts,
					  struct tsym_symbolizer **ret)
{
	TSYM_AUTO(tsym_symbolizer) symbolizer = calloc(1, sizeof(*symbolizer));
	TSYM_TRY_ALLOC(symbolizer);
	struct tsym_client *client = &symbolizer->client;
	TSYM_TRY(tsym_client_init(client, opts, NULL));
	if (client->opts.symbolizer)
		return tsym_error_usage("a symbolizer cannot be made from tsym_opts.symbolizer");
	struct tsym_context_config config = tsym_client_context_config(client);
	TSYM_TRY(tsym_context_create(&config, &symbolizer->context));
	tsym_registry_report(symbolizer->context->registry, &client->reporter);
	TSYM_TRY(tsym_client_take_damage(client));
	*ret = TSYM_MOVE(symbolizer);
	return NULL;
}
