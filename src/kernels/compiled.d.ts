/** index.ts as WebAssembly, in base64. `scripts/kernels.js` writes it to compiled.js. */
export const compiled: string;
