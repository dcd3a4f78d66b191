#include "unwind/step.h"

#define BIT(column) (UINT64_C(1) << (column))
// A read this far past the copy is taken for junk, not for a stack that goes on.
#define LARGEST_STACK ((uint64_t)1 << 30)

unsigned tsym_flags_of_row(const struct tsym_cfi_row *row)
{
	bool is_root = row->registers[row->return_column].kind == TSYM_CFI_UNDEFINED;
	return (row->is_signal_frame ? TSYM_STEP_SIGNAL : 0) | (is_root ? TSYM_STEP_ROOT : 0);
}

void tsym_step_init(struct tsym_step *step, const struct tsym_cfi_row *row, unsigned flags)
{
	*step = (struct tsym_step){ row->cfa, .flags = (uint16_t)(flags | TSYM_STEP_ONLY_POPS),
				    .return_column = row->return_column };
	step->flags |= tsym_flags_of_row(row);

	size_t count = 0;
	for (unsigned column = 0; column < TSYM_CFI_COLUMNS; column++) {
		struct tsym_cfi_rule rule = row->registers[column];
		if (rule.kind == TSYM_CFI_SAME)
			continue;
		step->changed |= BIT(column);
		step->rules[count++] = rule;
		if (rule.kind == TSYM_CFI_IS_REGISTER || rule.expression)
			step->flags |= TSYM_STEP_READS_REGISTERS;
		if (rule.kind != TSYM_CFI_AT_OFFSET || rule.offset > -(int32_t)sizeof(uint64_t))
			step->flags &= ~TSYM_STEP_ONLY_POPS;
		step->lowest_slot = TSYM_MIN(step->lowest_slot, rule.offset);
	}
	const unsigned unusual = TSYM_STEP_SIGNAL | TSYM_STEP_GUESS | TSYM_STEP_LOOSE_SP;
	if ((step->flags & unusual) || step->cfa.kind != TSYM_CFI_IS_REGISTER ||
	    step->cfa.source >= TSYM_CFI_COLUMNS || !tsym_step_changes(step, step->return_column))
		step->flags &= ~TSYM_STEP_ONLY_POPS;
}

static enum tsym_cfi_outcome read_saved(const struct tsym_cfi_memory *stack, uint64_t address,
					uint64_t *ret)
{
	if (TSYM_LIKELY(tsym_cfi_read_word(stack, address, ret)))
		return TSYM_CFI_FOUND;
	return address - stack->address < LARGEST_STACK ? TSYM_CFI_OUT_OF_REACH : TSYM_CFI_FAILED;
}

static bool is_saved(const struct tsym_cfi_rule *rule)
{
	return rule->kind == TSYM_CFI_AT_OFFSET || rule->kind == TSYM_CFI_AT_EXPRESSION;
}

// Gives a register's value, or the address where it is saved. `cfa` is NULL for the CFA's own rule.
static enum tsym_cfi_outcome evaluate(const struct tsym_cfi_rule *rule,
				      const struct tsym_cfi_registers *registers,
				      const struct tsym_cfi_memory *stack, const uint64_t *cfa,
				      uint64_t *ret)
{
	if (rule->kind == TSYM_CFI_IS_REGISTER && tsym_cfi_register(registers, rule->source, ret)) {
		*ret += (uint64_t)rule->offset;
		return TSYM_CFI_FOUND;
	}
	if (rule->kind == TSYM_CFI_IS_OFFSET && cfa) {
		*ret = *cfa + (uint64_t)rule->offset;
		return TSYM_CFI_FOUND;
	}
	if (!rule->expression)
		return TSYM_CFI_FAILED;

	struct tsym_span expression = { rule->expression, rule->expression_size };
	return tsym_cfi_evaluate(expression, registers, stack, cfa, ret);
}

// With no exact stack pointer, work back from where the function saved the frame pointer, which is
// where its own frame pointer points.
static enum tsym_cfi_outcome find_cfa_from_fp(const struct tsym_step *step,
					      const struct tsym_frame_state *state, uint64_t *ret)
{
	unsigned fp = state->arch->fp;
	if (!tsym_step_changes(step, fp) || !tsym_cfi_register(&state->registers, fp, ret))
		return TSYM_CFI_FAILED;
	const struct tsym_cfi_rule *rule =
		&step->rules[__builtin_popcountll(step->changed & (BIT(fp) - 1))];
	*ret -= (uint64_t)rule->offset;
	return rule->kind == TSYM_CFI_AT_OFFSET ? TSYM_CFI_FOUND : TSYM_CFI_FAILED;
}

static enum tsym_cfi_outcome find_cfa(const struct tsym_step *step,
				      const struct tsym_frame_state *state, uint64_t *ret)
{
	if (TSYM_UNLIKELY(state->has_loose_sp) && step->cfa.source == state->arch->sp)
		return find_cfa_from_fp(step, state, ret);
	return evaluate(&step->cfa, &state->registers, &state->stack, NULL, ret);
}

// Compilers leave a register's rule in force after an epilogue has popped it. Its slot then lies
// outside the frame: below it, or anywhere if it is reckoned from the popped frame pointer.
static bool was_popped(const struct tsym_step *step, const struct tsym_cfi_rule *rule,
		       uint64_t slot, uint64_t sp, uint64_t cfa)
{
	bool is_outside = slot < sp || (rule->kind == TSYM_CFI_AT_EXPRESSION && slot >= cfa);
	return TSYM_UNLIKELY(is_outside) && !(step->flags & TSYM_STEP_SIGNAL);
}

// Returns the outcome for the return address. Other registers that cannot be had become unknown.
static enum tsym_cfi_outcome restore_registers(const struct tsym_step *step, uint64_t cfa,
					       struct tsym_frame_state *state)
{
	struct tsym_cfi_registers *now = &state->registers, copy;
	const struct tsym_cfi_registers *before = now;
	if (TSYM_UNLIKELY(step->flags & TSYM_STEP_READS_REGISTERS)) {
		copy = *now;
		before = &copy;
	}
	uint64_t sp = now->values[state->arch->sp];
	now->values[state->arch->sp] = cfa;

	enum tsym_cfi_outcome for_return = TSYM_CFI_FOUND;
	const struct tsym_cfi_rule *rule = step->rules;
	for (uint64_t left = step->changed; left; left &= left - 1, rule++) {
		unsigned column = (unsigned)__builtin_ctzll(left);
		uint64_t value = cfa + (uint64_t)rule->offset;
		enum tsym_cfi_outcome outcome = TSYM_CFI_FOUND;
		if (TSYM_UNLIKELY(rule->kind != TSYM_CFI_AT_OFFSET))
			outcome = evaluate(rule, before, &state->stack, &cfa, &value);
		if (TSYM_LIKELY(outcome == TSYM_CFI_FOUND && is_saved(rule))) {
			if (was_popped(step, rule, value, sp, cfa) && column != step->return_column)
				continue;
			outcome = read_saved(&state->stack, value, &value);
		}

		now->values[column] = value;
		now->known |= BIT(column);
		if (TSYM_UNLIKELY(outcome != TSYM_CFI_FOUND)) {
			now->known &= ~BIT(column);
			for_return = column == step->return_column ? outcome : for_return;
		}
	}
	return for_return;
}

static enum tsym_truncation truncation_for(const struct tsym_step *step,
					   enum tsym_cfi_outcome outcome)
{
	if (outcome == TSYM_CFI_OUT_OF_REACH)
		return TSYM_TRUNCATION_STACK_COPY;
	return step->flags & TSYM_STEP_GUESS ? TSYM_TRUNCATION_NO_UNWIND_INFO
					     : TSYM_TRUNCATION_BAD_FRAME;
}

// The stack must shrink, so that the walk ends. Only an interrupted function can be without a
// frame, and only a signal can switch stacks.
static bool makes_progress(const struct tsym_step *step, const struct tsym_frame_state *state,
			   uint64_t cfa)
{
	uint64_t sp = state->registers.values[state->arch->sp];
	if (TSYM_UNLIKELY(step->flags & TSYM_STEP_SIGNAL))
		return true;
	if (TSYM_UNLIKELY(step->flags & TSYM_STEP_GUESS) && cfa % sizeof(uint64_t))
		return false;
	if (state->was_interrupted)
		return cfa >= sp;
	return cfa > sp && tsym_step_changes(step, step->return_column);
}

enum tsym_truncation tsym_step_take_any(const struct tsym_step *step,
					struct tsym_frame_state *state)
{
	uint64_t cfa = 0, pc;
	enum tsym_cfi_outcome outcome = find_cfa(step, state, &cfa);
	if (outcome == TSYM_CFI_FOUND)
		outcome = makes_progress(step, state, cfa) ? restore_registers(step, cfa, state)
							   : TSYM_CFI_FAILED;
	if (TSYM_UNLIKELY(outcome != TSYM_CFI_FOUND ||
			  !tsym_cfi_register(&state->registers, step->return_column, &pc)))
		return truncation_for(step, outcome);

	state->registers.values[state->arch->pc] = pc & state->address_mask;
	state->was_interrupted = step->flags & TSYM_STEP_SIGNAL;
	state->has_loose_sp = step->flags & TSYM_STEP_LOOSE_SP;
	return TSYM_TRUNCATION_NONE;
}
