/* libanax-fabric.so links libfabric and does nothing else. libanax loads libfabric at run time,
 * which auditwheel cannot see; through this library it bundles a copy, and libanax finds that. */
extern const char anax_fabric_stub;
const char anax_fabric_stub = 0;
