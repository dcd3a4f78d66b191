// libbabeltrace2, loaded on first use so that no other input pays for it and for GLib.
#pragma once

#include <babeltrace2/babeltrace.h>

#include "base/error.h"

// clang-format off
#define TSYM_CTF_FUNCTIONS(X) \
	X(clock_class_get_uuid) \
	X(clock_snapshot_get_ns_from_origin) \
	X(component_filter_borrow_input_port_by_index_const) \
	X(component_filter_borrow_output_port_by_index_const) \
	X(component_sink_borrow_input_port_by_index_const) \
	X(component_source_borrow_output_port_by_index_const) \
	X(component_source_get_output_port_count) \
	X(current_thread_take_error) \
	X(error_borrow_cause_by_index) \
	X(error_cause_get_message) \
	X(error_get_cause_count) \
	X(error_release) \
	X(event_borrow_class_const) \
	X(event_borrow_common_context_field_const) \
	X(event_borrow_packet_const) \
	X(event_borrow_payload_field_const) \
	X(event_borrow_specific_context_field_const) \
	X(event_class_get_name) \
	X(field_array_borrow_element_field_by_index_const) \
	X(field_array_get_length) \
	X(field_borrow_class_const) \
	X(field_class_integer_get_preferred_display_base) \
	X(field_class_structure_borrow_member_by_index_const) \
	X(field_class_structure_get_member_count) \
	X(field_class_structure_member_get_name) \
	X(field_get_class_type) \
	X(field_integer_signed_get_value) \
	X(field_integer_unsigned_get_value) \
	X(field_real_double_precision_get_value) \
	X(field_real_single_precision_get_value) \
	X(field_string_get_value) \
	X(field_structure_borrow_member_field_by_index_const) \
	X(field_variant_borrow_selected_option_field_const) \
	X(get_maximal_mip_version) \
	X(graph_add_filter_component) \
	X(graph_add_simple_sink_component) \
	X(graph_add_source_component) \
	X(graph_connect_ports) \
	X(graph_create) \
	X(graph_put_ref) \
	X(graph_run_once) \
	X(logging_set_global_level) \
	X(message_discarded_events_borrow_beginning_default_clock_snapshot_const) \
	X(message_discarded_events_borrow_end_default_clock_snapshot_const) \
	X(message_discarded_events_get_count) \
	X(message_discarded_packets_borrow_beginning_default_clock_snapshot_const) \
	X(message_discarded_packets_borrow_end_default_clock_snapshot_const) \
	X(message_discarded_packets_get_count) \
	X(message_discarded_events_borrow_stream_const) \
	X(message_discarded_packets_borrow_stream_const) \
	X(message_event_borrow_default_clock_snapshot_const) \
	X(message_event_borrow_event_const) \
	X(message_event_borrow_stream_class_default_clock_class_const) \
	X(message_get_type) \
	X(message_iterator_next) \
	X(message_put_ref) \
	X(message_stream_beginning_borrow_stream_const) \
	X(packet_borrow_context_field_const) \
	X(plugin_borrow_filter_component_class_by_name_const) \
	X(plugin_borrow_source_component_class_by_name_const) \
	X(plugin_find) \
	X(plugin_put_ref) \
	X(stream_borrow_class_const) \
	X(stream_borrow_trace_const) \
	X(stream_class_borrow_default_clock_class_const) \
	X(stream_class_discarded_events_have_default_clock_snapshots) \
	X(stream_class_discarded_packets_have_default_clock_snapshots) \
	X(trace_borrow_environment_entry_value_by_name_const) \
	X(value_array_append_string_element) \
	X(value_get_type) \
	X(value_integer_signed_get) \
	X(value_integer_unsigned_get) \
	X(value_map_create) \
	X(value_map_insert_empty_array_entry) \
	X(value_put_ref) \
	X(value_string_get)
// clang-format on

// BT_FIELD_CLASS_TYPE_BLOB of version 2.1, which need not be the one that we are built with.
#define TSYM_CTF_BLOB_TYPE (UINT64_C(1) << 29)

// A zeroed one is not loaded. Each function has its own name, without "bt_".
struct tsym_ctf_library {
	void *handle;
	const bt_plugin *ctf_plugin, *utils_plugin;
	const bt_component_class_source *reader;
	const bt_component_class_filter *muxer;
#define TSYM_DECLARE_CTF_FUNCTION(name) __typeof__(&bt_##name) name;
	TSYM_CTF_FUNCTIONS(TSYM_DECLARE_CTF_FUNCTION)

	// From version 2.1, for CTF 2. They are all set if `reads_ctf_2` is.
	bool reads_ctf_2;
	const char *(*clock_class_get_uid)(const bt_clock_class *clock);
	const uint8_t *(*field_blob_get_data_const)(const bt_field *field);
	uint64_t (*field_blob_get_length)(const bt_field *field);
};

// Does nothing the second time.
TSYM_CHECK struct tsym_error *tsym_ctf_library_load(struct tsym_ctf_library *bt);
// Takes the library's account of the call that has just failed.
TSYM_NEW_ERROR struct tsym_error *tsym_ctf_library_error(const struct tsym_ctf_library *bt);
void tsym_ctf_library_forget_error(const struct tsym_ctf_library *bt);
void tsym_ctf_library_deinit(struct tsym_ctf_library *bt);
