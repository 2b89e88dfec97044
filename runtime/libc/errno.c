/* Error numbers and their texts. */
#include <errno.h>
#include <isacc/system.h>

#ifdef __ISACC_LINUX__
int *__errno_location(void)
{
    static int number;
    return &number;
}
#else
int errno;
#endif

static const struct {
    int number;
    const char *text;
} errors[] = {
    {0, "Success"},
    {EPERM, "Operation not permitted"},
    {ENOENT, "No such file or directory"},
    {EINTR, "Interrupted system call"},
    {EIO, "Input/output error"},
    {EBADF, "Bad file descriptor"},
    {EAGAIN, "Resource temporarily unavailable"},
    {ENOMEM, "Cannot allocate memory"},
    {EACCES, "Permission denied"},
    {EFAULT, "Bad address"},
    {EBUSY, "Device or resource busy"},
    {EEXIST, "File exists"},
    {ENODEV, "No such device"},
    {EINVAL, "Invalid argument"},
    {ENOSPC, "No space left on device"},
    {ESPIPE, "Illegal seek"},
    {EDOM, "Numerical argument out of domain"},
    {ERANGE, "Numerical result out of range"},
    {ENOSYS, "Function not implemented"},
    {EOVERFLOW, "Value too large for defined data type"},
    {EILSEQ, "Invalid or incomplete multibyte or wide character"},
    {ETIMEDOUT, "Connection timed out"},
#ifdef __ISACC_LINUX__
    {ESRCH, "No such process"},
    {ECHILD, "No child processes"},
    {EXDEV, "Invalid cross-device link"},
    {ENOTDIR, "Not a directory"},
    {EISDIR, "Is a directory"},
    {EMFILE, "Too many open files"},
    {ENOTTY, "Inappropriate ioctl for device"},
    {EROFS, "Read-only file system"},
    {EPIPE, "Broken pipe"},
    {ENAMETOOLONG, "File name too long"},
    {ENOTEMPTY, "Directory not empty"},
    {ELOOP, "Too many levels of symbolic links"},
#endif
};

char *strerror(int number)
{
    for (size_t index = 0; index < sizeof errors / sizeof *errors; index++) {
        if (errors[index].number == number)
            return (char *)errors[index].text;
    }
    return "Unknown error";
}

void perror(const char *subject)
{
    if (subject && *subject) {
        __write_error_text(subject);
        __write_error_text(": ");
    }
    __write_error_text(strerror(errno));
    __write_error('\n');
}
