// What entering and creating an allocation have in common.
import { scriptArgv } from '../base/script.ts';
import { type Known, MAY_PASS } from './hop.ts';
import CLIENT from './scripts/slurm-client.sh';

export const slurmClient = (...argv: string[]): string[] => scriptArgv(CLIENT, ...argv);

/** Prints a line for each of the chosen jobs, with `|` after each field. Times are in seconds. */
export const squeue = (fields: string, ...choice: string[]): string[] =>
  slurmClient(
    ...['SLURM_TIME_FORMAT=%s', 'squeue', '--noheader', '--array', '--states=all', ...choice],
    `--Format=${fields.replace(/\w+/g, '$&:|').replaceAll(' ', ',')}`,
  );

export const isQueued = (state: string): boolean => /^(PENDING|CONFIGURING|REQUEUE)/.test(state);

export const isSuspended = (state: string): boolean => /^(SUSPENDED|STOPPED)$/.test(state);

export const SLURM_UNUSABLE: Known = [
  [
    /Unable to contact slurm controller/,
    "Slurm's controller does not answer",
    'Check it with `scontrol ping`.',
    MAY_PASS,
  ],
  [
    /Could not establish a configuration source/,
    'Slurm is not set up where this hop starts',
    'Go through a login node, or set SLURM_CONF.',
  ],
];
