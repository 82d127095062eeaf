// scripts/shell-loader.js gives these imports their meaning.
declare module '*.sh' {
  const script: import('./script.ts').Script;
  export default script;
}
// With `type: 'text'`, the bundler gives a file's content.
declare module '*.pl' {
  const text: string;
  export default text;
}
declare module '*.py' {
  const text: string;
  export default text;
}
