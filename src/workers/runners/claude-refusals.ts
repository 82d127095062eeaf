// Which command Claude Code refused for want of a rule. It lists those at the end of a turn, among the guard's denials.
import * as z from 'zod';

const resultsSchema = z.object({
  message: z.object({ content: z.array(z.object({ tool_use_id: z.string(), content: z.unknown() })) }),
});

const denialsSchema = z.object({
  permission_denials: z.array(
    z.object({
      tool_use_id: z.string(),
      tool_input: z.object({ command: z.string().optional(), cmd: z.string().optional() }),
    }),
  ),
});

export class Refusals {
  /** The last one. */
  command: string | undefined;
  readonly #byGuard = new Set<string>();

  /** Takes each line that Claude Code prints. */
  note(json: unknown): void {
    for (const { tool_use_id: id, content } of resultsSchema.safeParse(json).data?.message.content ?? []) {
      if (JSON.stringify(content ?? '').includes('guard: denied')) this.#byGuard.add(id);
    }
    for (const { tool_use_id: id, tool_input: input } of denialsSchema.safeParse(json).data?.permission_denials ?? []) {
      if (!this.#byGuard.has(id)) this.command = input.command ?? input.cmd ?? this.command;
    }
  }
}

export const adviceOnRefusal = (profile: string, command: string): string =>
  `Claude Code refused \`${command}\`, which no rule allows. To allow a command by its first words: ` +
  `envhop worker say ${profile} 'Go on' --allow 'WORDS'`;
