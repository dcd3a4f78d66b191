#include "objfile/elf/relocate.h"

#include "objfile/elf/symbols.h"

enum placement { CODE, INIT_CODE, DATA, NOT_LOADED };

static enum placement placement_of(const struct tsym_elf_section *section)
{
	if (!(section->flags & SHF_ALLOC))
		return NOT_LOADED;
	if (!(section->flags & SHF_EXECINSTR))
		return DATA;
	return tsym_span_starts_with(tsym_span_of(section->name), ".init") ? INIT_CODE : CODE;
}

static bool is_relocation_section(const struct tsym_elf_section *section)
{
	return section->type == SHT_RELA || section->type == SHT_REL;
}

void tsym_elf_lay_out(struct tsym_elf *elf)
{
	uint64_t next = 0;
	for (enum placement placement = CODE; placement < NOT_LOADED; placement++) {
		TSYM_FOR_EACH (section, &elf->sections) {
			if (placement_of(section) != placement)
				continue;
			section->address = next + (-next & (TSYM_MAX(section->alignment, 1) - 1));
			next = section->address + section->size;
		}
	}
	TSYM_FOR_EACH (section, &elf->sections) {
		if (!is_relocation_section(section) || section->info >= elf->sections.count)
			continue;
		struct tsym_elf_section *target = &elf->sections.items[section->info];
		if (target->type == SHT_PROGBITS)
			target->relocations = (uint32_t)(section - elf->sections.items);
	}
}

enum operation { SET, ADD, SUBTRACT };

struct rule {
	uint16_t machine, type;
	uint8_t bits;
	enum operation operation;
};

// Only these carry addresses and section offsets. Others in debug sections locate thread-local
// variables, which naming does not read.
static const struct rule rules[] = {
	{ EM_X86_64, R_X86_64_32, 32 },
	{ EM_X86_64, R_X86_64_64, 64 },
	{ EM_AARCH64, R_AARCH64_ABS32, 32 },
	{ EM_AARCH64, R_AARCH64_ABS64, 64 },
	{ EM_386, R_386_32, 32 },
	{ EM_ARM, R_ARM_ABS32, 32 },
	{ EM_PPC, R_PPC_ADDR32, 32 },
	{ EM_PPC64, R_PPC64_ADDR32, 32 },
	{ EM_PPC64, R_PPC64_ADDR64, 64 },
	{ EM_S390, R_390_32, 32 },
	{ EM_S390, R_390_64, 64 },
	{ EM_RISCV, R_RISCV_32, 32 },
	{ EM_RISCV, R_RISCV_64, 64 },
	{ EM_RISCV, R_RISCV_SET8, 8 },
	{ EM_RISCV, R_RISCV_SET16, 16 },
	{ EM_RISCV, R_RISCV_ADD8, 8, ADD },
	{ EM_RISCV, R_RISCV_ADD16, 16, ADD },
	{ EM_RISCV, R_RISCV_ADD32, 32, ADD },
	{ EM_RISCV, R_RISCV_ADD64, 64, ADD },
	{ EM_RISCV, R_RISCV_SUB8, 8, SUBTRACT },
	{ EM_RISCV, R_RISCV_SUB16, 16, SUBTRACT },
	{ EM_RISCV, R_RISCV_SUB32, 32, SUBTRACT },
	{ EM_RISCV, R_RISCV_SUB64, 64, SUBTRACT },
};

static const struct rule *find_rule(uint16_t machine, uint32_t type)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(rules); i++) {
		if (rules[i].machine == machine && rules[i].type == type)
			return &rules[i];
	}
	return NULL;
}

static bool knows_machine(uint16_t machine)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(rules); i++) {
		if (rules[i].machine == machine)
			return true;
	}
	return false;
}

static bool apply(const struct tsym_elf_relocations *all, struct tsym_elf_relocation relocation,
		  uint8_t *data, size_t size)
{
	const struct tsym_elf *elf = all->symbols.elf;
	const struct rule *rule = find_rule(elf->machine, relocation.type);
	if (!rule)
		return true;

	size_t width = rule->bits / 8;
	struct tsym_cursor cur = tsym_elf_cursor(elf, (struct tsym_span){ (char *)data, size });
	tsym_cursor_seek(&cur, relocation.offset);
	uint64_t old = tsym_cursor_uint(&cur, width);
	if (cur.failed)
		return false;

	uint64_t value = tsym_elf_symbol_at(&all->symbols, relocation.symbol).value +
			 (uint64_t)relocation.addend;
	if (rule->operation == SUBTRACT)
		value = old - value;
	else if (rule->operation == ADD || !all->has_addends)
		value += old;
	for (size_t i = 0; i < width; i++, value >>= 8)
		data[relocation.offset + (elf->base.big_endian ? width - 1 - i : i)] =
			(uint8_t)value;
	return true;
}

struct tsym_error *tsym_elf_relocate(const struct tsym_elf *elf,
				     const struct tsym_elf_section *section, uint8_t *data,
				     size_t size)
{
	if (!knows_machine(elf->machine))
		return tsym_error_input("relocations of machine %u are not supported",
					elf->machine);

	struct tsym_elf_relocations all;
	TSYM_TRY(tsym_elf_relocations_open(elf, &elf->sections.items[section->relocations], &all));
	for (size_t i = 0; i < all.count; i++) {
		if (!apply(&all, tsym_elf_relocation_at(&all, i), data, size))
			return tsym_error_input("relocation %zu lies outside the section", i);
	}
	return NULL;
}
