import * as z from 'zod';
import { splitLocation } from '../hops/location.ts';
import { resolveTarget } from '../hops/names.ts';
import { type Copied, type Location, shownLocation } from '../machine/copy.ts';
import { LinkLostError } from '../machine/machine.ts';
import { copyAll } from '../tools/copy.ts';
import { editFile } from '../tools/edit.ts';
import { viewImage } from '../tools/image.ts';
import { applyPatch } from '../tools/patch/apply.ts';
import { readFile } from '../tools/read.ts';
import { search } from '../tools/search.ts';
import { count, type FileTool, MAX_TEXT } from '../tools/tool.ts';
import { writeFile } from '../tools/write.ts';
import { inTarget, type Parts, type Visit } from './target-tool.ts';
import type { Tool } from './tool.ts';

/** A link that was dead before the call is replaced within this time. A later loss was a frozen one. */
const RETRY_WITHIN_MS = 5000;
const MAX_SOURCES = 100;

export const fileTools = (parts: Parts): Tool[] => [
  served(readFile, parts),
  served(writeFile, parts),
  served(editFile, parts),
  served(applyPatch, parts),
  served(search, parts),
  served(viewImage, parts),
  copyTool(parts),
];

function served<Input>(tool: FileTool<Input>, parts: Parts): Tool {
  return inTarget<Input>(
    {
      ...tool,
      where(input) {
        const id = tool.environment?.(input);
        return id === undefined ? undefined : resolveTarget(id);
      },
      logged: (input) => ({ action: tool.effect, detail: tool.about(input) }),
      async run(input, { enter }) {
        const started = performance.now();
        return tool.run(input, await enter()).catch(async (error: unknown) => {
          const isSafe = tool.effect === 'read' && performance.now() - started < RETRY_WITHIN_MS;
          if (!isSafe || !(error instanceof LinkLostError)) throw error;
          return tool.run(input, await enter());
        });
      },
    },
    parts,
  );
}

function copyTool(parts: Parts): Tool {
  const location = z.string().min(1);
  return inTarget(
    {
      name: 'copy',
      description: 'Copy files or folders, as cp -R does. Each is a path, or TARGET:PATH such as local:/tmp/a.',
      effect: 'edit',
      input: z.object({
        from: z
          .union([location, z.array(location).min(1).max(MAX_SOURCES)])
          .transform((one) => [one].flat().map(splitLocation)),
        to: location.transform(splitLocation),
      }),
      logged: ({ from, to }) => ({ action: 'copy', detail: `${from.map(asWritten).join(', ')} to ${asWritten(to)}` }),
      async run({ from, to }, visit) {
        const { sources, destination } = await enterAll(from, to, visit);
        const say = (text: string) => visit.note(`[${visit.target.id}] ${text}`);
        const warnings: string[] = [];
        const copies = await copyAll(sources, destination, {
          signal: visit.signal,
          onProgress: ({ bytes }) => say(`copied ${count(bytes, 'byte')}`),
          onWarning(sentence) {
            say(sentence);
            warnings.push(sentence);
          },
        });
        const lines = [...copies.map((copied) => summaryOf(copied, destination)), ...warnings];
        return lines.join('\n').slice(0, MAX_TEXT);
      },
    },
    parts,
  );
}

type Side = ReturnType<typeof splitLocation>;

const asWritten = ({ target, path }: Side): string => (target ? `${target.id}:${path}` : path);

async function enterAll(from: readonly Side[], to: Side, visit: Visit) {
  const contextOf = await visit.enterEach([...from, to].map(({ target = visit.target }) => target));
  const locate = ({ target = visit.target, path }: Side): Location => ({ ...contextOf(target), path });
  const sources = from.map(locate);
  await Promise.all(sources.map(({ machine }) => machine.recoverChanges()));
  return { sources, destination: locate(to) };
}

function summaryOf({ files, bytes, path, skipped, notes }: Copied, to: Location): string {
  const left = skipped.length > 0 ? [`Left out ${count(skipped.length, 'special file')}, such as ${skipped[0]}.`] : [];
  const copied = `Copied ${count(files, 'file')}, ${count(bytes, 'byte')}, to ${shownLocation({ ...to, path })}.`;
  return [copied, ...left, ...notes].join(' ');
}
