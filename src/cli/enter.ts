export * from '../actions/enter.ts';
