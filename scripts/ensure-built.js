// Plain JavaScript with no imports beyond Node's, because it runs before anything is installed.
const { execSync } = require('node:child_process');
const { existsSync } = require('node:fs');

// `npm ci` builds too, through the `prepare` script.
execSync(existsSync('node_modules/esbuild') ? 'npm run --silent build' : 'npm ci --include=dev', { stdio: 'inherit' });
