#include "pipeline/trace/unwinding.h"

#include "pipeline/trace/jit_frames.h"

static struct tsym_error *module_of(void *loader, uint32_t module, struct tsym_module **ret)
{
	return tsym_loader_module(loader, module, ret);
}

struct tsym_unwinder_config tsym_loader_unwinder_config(struct tsym_loader *loader)
{
	return (struct tsym_unwinder_config){
		loader->machine,	 loader->profile,	   module_of,	       loader,
		loader->config.reporter, tsym_loader_find_jit_row, loader->config.live
	};
}

struct tsym_error *tsym_loader_create_unwinder(struct tsym_loader *loader,
					       struct tsym_unwinder **ret)
{
	struct tsym_unwinder_config config = tsym_loader_unwinder_config(loader);
	return tsym_unwinder_create(&config, ret);
}
