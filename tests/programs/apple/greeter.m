__attribute__((objc_root_class))
@interface Greeter
@end

@implementation Greeter
- (int)twice:(int)value
{
	return 2 * value;
}
@end
