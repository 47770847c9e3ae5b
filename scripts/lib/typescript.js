// Once this module has run, import() can load TypeScript files.
import { register } from 'node:module';

register('./typescript-hooks.js', import.meta.url);
