export type { Progress } from '../../machine/copy.ts';
