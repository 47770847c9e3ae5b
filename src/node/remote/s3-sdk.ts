// All that is used of the AWS SDK. It is built as a file of its own, which only an s3:// URL loads.

export { GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
export { loadSharedConfigFiles } from '@smithy/core/config';
export { buildQueryString, HttpResponse } from '@smithy/core/protocols';
