/* The client of warm.py: client SOCKET ARGUMENT...  It is C because starting Python costs more
   than the stand-in's work. It sends its streams, then texts that each end with a zero byte:
   the counts of arguments and variables, the folder, the arguments and the variables. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

extern char **environ;

static int send_streams(int link) {
    int streams[] = {0, 1, 2};
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof streams)];
    } rights = {0};
    struct iovec byte = {".", 1};
    struct msghdr message = {
        .msg_iov = &byte, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    rights.header.cmsg_len = CMSG_LEN(sizeof streams);
    memcpy(CMSG_DATA(&rights.header), streams, sizeof streams);
    return sendmsg(link, &message, 0) == 1;
}

static void send_texts(FILE *out, char **texts) {
    for (; *texts; texts++) fwrite(*texts, 1, strlen(*texts) + 1, out);
}

int main(int count, char **words) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int link = socket(AF_UNIX, SOCK_STREAM, 0), variables = 0;
    char folder[4096];
    unsigned char code = 1;
    strncpy(address.sun_path, words[1], sizeof address.sun_path - 1);
    if (connect(link, (struct sockaddr *)&address, sizeof address) || !send_streams(link) ||
        !getcwd(folder, sizeof folder)) {
        perror("stand-in");
        return 1;
    }
    while (environ[variables]) variables++;
    FILE *out = fdopen(link, "w");
    fprintf(out, "%d %d%c%s%c", count - 2, variables, 0, folder, 0);
    send_texts(out, words + 2);
    send_texts(out, environ);
    fflush(out);
    return read(link, &code, 1) == 1 ? code : 1;
}
