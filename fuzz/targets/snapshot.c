// A snapshot or a .pre directory. The first line of each file in the input is its name.
#include "symbols/snapshot/snapshot.h"
#include "naming.h"
#include "targets/targets.h"

static const char *const file_names[] = { "manifest.json", "nm.json", "files.json",
					  "maps",	   "list",    "headers" };

struct tsym_error *fuzz_snapshot(struct tsym_span input)
{
	struct fuzz_addresses addresses = fuzz_addresses_in_text(input);
	struct tsym_name_request request = fuzz_request(&addresses, input.size);
	request.kind = input.size % TSYM_ADDRESS_RUNTIME;
	while (input.size) {
		struct tsym_span file = fuzz_take_file(&input);
		struct tsym_span name = tsym_span_take_until(&file, '\n');
		for (size_t i = 0; i < TSYM_COUNT_OF(file_names); i++) {
			if (tsym_span_is(name, file_names[i]))
				fuzz_write(file_names[i], file);
		}
	}

	TSYM_AUTO(tsym_snapshot) snapshot = NULL;
	TSYM_TRY(tsym_snapshot_open(fuzz_scratch(), &fuzz_reporter, &snapshot));
	struct tsym_module_spec spec = { TSYM_MODULE_FILE, request.kind,
					 "/tmp/demo/app/libwork.so" };
	return fuzz_name_from_store(tsym_snapshot_store(snapshot), &spec, &request);
}

// A packed snapshot, as far as its manifest.
struct tsym_error *fuzz_pack(struct tsym_span input)
{
	TSYM_AUTO(tsym_snapshot) snapshot = NULL;
	return tsym_snapshot_open(fuzz_write("pack", input), &fuzz_reporter, &snapshot);
}
