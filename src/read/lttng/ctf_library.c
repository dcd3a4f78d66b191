#include "read/lttng/ctf_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "base/library.h"
#include "base/macros.h"

#define LIBRARY_NAME "libbabeltrace2.so.0"

static const struct tsym_library_function functions[] = {
#define DESCRIBE_FUNCTION(name) { "bt_" #name, offsetof(struct tsym_ctf_library, name) },
	TSYM_CTF_FUNCTIONS(DESCRIBE_FUNCTION)
};

static struct tsym_error *unavailable(const char *cause)
{
	TSYM_TRY_ALLOC(errno != ENOMEM);
	return tsym_error_usage("reading CTF needs libbabeltrace2 (%s); install the package "
				"libbabeltrace2-0 (Debian, Ubuntu) or libbabeltrace2 (Fedora), or "
				"give the text that babeltrace2 prints",
				cause);
}

static const bt_plugin *find_plugin(const struct tsym_ctf_library *bt, const char *name)
{
	const bt_plugin *plugin = NULL;
	bt_bool in_environment = BT_TRUE, in_home = BT_FALSE, in_system = BT_TRUE;
	bt_bool built_in = BT_TRUE, fail_on_others = BT_FALSE;
	if (bt->plugin_find(name, in_environment, in_home, in_system, built_in, fail_on_others,
			    &plugin) < 0)
		tsym_ctf_library_forget_error(bt);
	return plugin;
}

struct tsym_error *tsym_ctf_library_load(struct tsym_ctf_library *bt)
{
	if (bt->handle)
		return NULL;
	errno = 0;
	const char *cause = tsym_library_load(LIBRARY_NAME, functions, TSYM_COUNT_OF(functions), bt,
					      &bt->handle);
	if (cause)
		return unavailable(cause);
	bt->clock_class_get_uid = dlsym(bt->handle, "bt_clock_class_get_uid");
	bt->field_blob_get_data_const = dlsym(bt->handle, "bt_field_blob_get_data_const");
	bt->field_blob_get_length = dlsym(bt->handle, "bt_field_blob_get_length");
	bt->reads_ctf_2 = bt->get_maximal_mip_version() >= 1 && bt->clock_class_get_uid &&
			  bt->field_blob_get_data_const && bt->field_blob_get_length;

	bt->logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	bt->ctf_plugin = find_plugin(bt, "ctf");
	bt->utils_plugin = find_plugin(bt, "utils");
	if (bt->ctf_plugin && bt->utils_plugin) {
		bt->reader = bt->plugin_borrow_source_component_class_by_name_const(bt->ctf_plugin,
										    "fs");
		bt->muxer = bt->plugin_borrow_filter_component_class_by_name_const(bt->utils_plugin,
										   "muxer");
	}
	return bt->reader && bt->muxer
		       ? NULL
		       : unavailable("its plugins are missing, or do not fit in memory");
}

void tsym_ctf_library_forget_error(const struct tsym_ctf_library *bt)
{
	const bt_error *error = bt->current_thread_take_error();
	if (error)
		bt->error_release(error);
}

struct tsym_error *tsym_ctf_library_error(const struct tsym_ctf_library *bt)
{
	if (errno == ENOMEM) { // the library reports that as any other failure
		tsym_ctf_library_forget_error(bt);
		return tsym_error_no_memory();
	}
	const bt_error *error = bt->current_thread_take_error();
	const char *cause = "no cause is given";
	if (error && bt->error_get_cause_count(error) > 0) // the first is the root of the others
		cause = bt->error_cause_get_message(bt->error_borrow_cause_by_index(error, 0));
	struct tsym_error *err = tsym_error_input("libbabeltrace2 cannot read it: %s", cause);
	if (error)
		bt->error_release(error);
	return err;
}

void tsym_ctf_library_deinit(struct tsym_ctf_library *bt)
{
	if (bt->ctf_plugin)
		bt->plugin_put_ref(bt->ctf_plugin);
	if (bt->utils_plugin)
		bt->plugin_put_ref(bt->utils_plugin);
	if (bt->handle)
		dlclose(bt->handle);
}
