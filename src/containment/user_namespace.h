/* Gives a user without privileges the right to mount, in a namespace where IDs stay as they are. */
#ifndef MIRAGE_CONTAINMENT_USER_NAMESPACE_H
#define MIRAGE_CONTAINMENT_USER_NAMESPACE_H

/* Returns a descriptor for `setns`, which the caller closes. It is -1 if this process may mount as
 * it is, or if the system refuses. */
int user_namespace_make(void);

#endif
