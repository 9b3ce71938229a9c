declare module 'kinesalite' {
  export default function kinesalite(options: Record<string, number>): import('node:http').Server;
}

declare module 'dynalite' {
  export default function dynalite(options: Record<string, number>): import('node:http').Server;
}
