/* libarchive reaches its ciphers through these two tables, and only once it has a pass phrase. We
   never give it one. With these in their place, no crypto library is linked for them. */
void* const __archive_cryptor[8] = {0};
void* const __archive_hmac[4] = {0};
