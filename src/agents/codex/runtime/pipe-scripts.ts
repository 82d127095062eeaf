export { pipeFolder } from '../../../machine/piped-job.ts';
