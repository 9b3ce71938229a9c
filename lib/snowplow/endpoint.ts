import { isLoopback, parseWebAddress } from './addresses';
import type { Settings } from './settings';

/** Where the loader's function will run. */
export interface Surroundings {
  /** Missing where the stack leaves it to the deployment. */
  readonly region?: string;
  readonly isInVpc?: boolean;
}

const AWS_HOST = /\.(amazonaws\.com(\.cn)?|api\.aws)$/;
const REGION_IN_HOST = /(?<![a-z])[a-z]{2}(-gov)?-[a-z]+-\d+(?=\.)/;

const LIMITS = {
  'input.customEndpoint': 'Lambda itself reads the stream, and only from Kinesis in its own region',
  'output.s3.customEndpoint':
    "The function signs with its AWS role, and reaches its buffer in the stack's region through the same endpoint",
};

/** The endpoint for the function's own calls to that service, if it can have one. */
export function readEndpoint(
  settings: Settings,
  key: keyof typeof LIMITS,
  { region, isInVpc }: Surroundings,
): string | undefined {
  const endpoint = settings.parsed(key, 'Give an HTTP or HTTPS address.', parseWebAddress);
  if (!endpoint) return undefined;
  const { hostname } = endpoint;
  if (isEmulator(hostname)) {
    const instead = 'A deployment uses AWS, and "tailrace run" its own emulators.';
    return settings.warn(key, `It is ignored, since Lambda cannot reach an emulator on your machine. ${instead}`);
  }
  const ownRegion = REGION_IN_HOST.exec(hostname)?.[0];
  // To go on without it would read or write whatever has the same name on AWS.
  if (!AWS_HOST.test(hostname) || (region && ownRegion && ownRegion !== region)) {
    return settings.reject(key, `${LIMITS[key]}. Remove the key, or give an AWS endpoint in that region.`);
  }
  if (hostname.includes('.vpce.') && !isInVpc) {
    const fix = 'To use it, give `vpc` to a SnowplowLoader construct.';
    return settings.warn(key, `It is ignored, since a function outside the VPC cannot reach it. ${fix}`);
  }
  if (key === 'input.customEndpoint') {
    settings.warn(key, `It serves the bad stream and the function's other calls, but not the reading: ${LIMITS[key]}.`);
  }
  return endpoint.origin;
}

function isEmulator(hostname: string): boolean {
  return isLoopback(hostname) || /^[\w-]+$|\.(localhost|localstack\.cloud|docker\.internal)$/.test(hostname);
}
